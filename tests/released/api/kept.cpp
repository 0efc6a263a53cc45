// Arrays that stay on the device, and programs of several rounds. Later changes may add to this
// file, and never edit it.

#include <sluice/ops.hpp>
#include <sluice/sluice.hpp>

#include "support/checks.hpp"

TEST_CASE("released: kept arrays as inputs and outputs") {
  using namespace sluice;
  std::vector<int> first{1, 2, 3, 4};
  std::vector<int> second(4);
  Runtime runtime;
  const Kept<int> even = runtime.keep(
      first,
      KeepOptions{
          .device_memory = 1_MiB, .within_plan_budget = false, .write_back = {}, .name = "even"});
  const Kept<int> odd = runtime.keep(second);
  Pipeline job;
  const Channel<int> in = job.input(even, {.width = 2});
  const Output<int> out = job.output(ops::scale(job, in, {.by = 2}), odd);
  Plan plan = runtime.prepare(job);
  const PlanSummary summary = plan.summary();
  const auto share = std::ranges::find(summary.kept, "even", &PlanSummary::KeptShare::name);
  REQUIRE(share != summary.kept.end());
  CHECK((share->bytes == 16 && share->device_bytes == 16 && summary.passes == 1));

  plan.run();
  plan.bind(in, odd);
  plan.bind(out, even);
  plan.run();
  std::array<int, 2> last{};
  even.read(2, last);
  CHECK((last == std::array{12, 16} && even.size() == 4 && even.device_bytes() == 16));
  even.fetch();
  CHECK(first == std::vector{4, 8, 12, 16});

  std::ranges::fill(second, 5);
  odd.changed();
  plan.run();
  even.fetch();
  CHECK(first == std::vector(4, 10));
}

TEST_CASE("released: a kept file, and a kept total") {
  using namespace sluice;
  const test::TempFolder folder;
  test::write_text(folder / "in", "\1\2\3");
  std::vector<std::uint64_t> total(1);
  Runtime runtime;
  const Kept<std::uint8_t> file = runtime.keep<std::uint8_t>(
      read_file(folder / "in"),
      {.within_plan_budget = true, .write_back = write_file(folder / "out")});
  const Kept<std::uint64_t> sum = runtime.keep(total);
  Pipeline job;
  const auto more = ops::scale(job, job.input(file), {.plus = 1});
  job.output(more, file);
  job.output(ops::sum(job, more), sum);
  runtime.run(job, {.device_memory = 16_MiB});
  file.fetch();
  sum.fetch();
  CHECK((test::read_text(folder / "out") == "\2\3\4" && total[0] == 9));
  CHECK(runtime.keep<std::uint8_t>(read_file(folder / "in")).size() == 3);
}

TEST_CASE("released: a step of several rounds") {
  using namespace sluice;
  const auto values = std::make_shared<std::vector<int>>(3, 1);
  Runtime runtime;
  Pipeline job;
  job.output(ops::scale(job, job.input(*values), {.by = 2}), *values);
  std::vector<int> seen;
  Step step(runtime.prepare(job), 3, [&](Plan&) { seen.push_back(values->back()); });
  step.keep_alive(values);
  step.run();
  CHECK((seen == std::vector{2, 4, 8} && step.rounds() == 3 && values.use_count() == 2));
}

TEST_CASE("released: a runtime's profile, and its spare memory") {
  using namespace sluice;
  const Profile slow = Profile::named("t4");
  CHECK(Runtime(Device::open(), 1, slow).profile().name == "t4");
  Runtime runtime(RuntimeOptions{.team = nullptr, .profile = slow});
  CHECK(runtime.profile().name == "t4");

  std::vector<int> values(1024);
  Pipeline job;
  job.output(ops::scale(job, job.input(values), {.plus = 1}), values);
  runtime.run(job, {.layout = Layout::engines});
  const std::uint64_t spare = runtime.device().memory_use(Memory::device).bytes;
  runtime.trim();
  CHECK(runtime.device().memory_use(Memory::device).bytes < spare);
}

TEST_CASE("released: a schedule that packs, splits rows and makes passes") {
  using namespace sluice;
  const Schedule saved{.ramp = false,
                       .split_rows = true,
                       .steps_per_pass = 2,
                       .kept_chunk = 8192,
                       .pack = true,
                       .cuda_graph = false};
  CHECK(Schedule::load(SLUICE_SAMPLES "/passes.json") == saved);

  const Array array{Type::i32, {2, 32768}};
  std::uint64_t given = 0;
  const Program program{
      .name = "next",
      .inputs = {array},
      .outputs = {array},
      .prepare = value_by_value(array,
                                [&](Pipeline& job, const Ports& ports, std::uint64_t width) {
                                  given = width;
                                  const auto in = job.input<int>(ports.inputs[0], {.width = width});
                                  job.output(ops::scale(job, in, {.plus = 1}), ports.outputs[0]);
                                }),
      .tolerance = 0,
      .shares_only_residents = true,
      .link = Program::Link{}};
  const std::vector<int> in(array.values(), 6);
  std::vector<int> out(in.size());
  const Ports ports{{read_memory(in)}, {write_memory(out)}};
  Runtime runtime;
  program.prepare(runtime, {.split_rows = false}, ports);
  CHECK(given == 32768);
  Steps steps = program.prepare(runtime, saved, ports);
  run(steps);
  CHECK((given == 1 && out == std::vector(in.size(), 7)));

  // Only simulated times are quick to take.
  Runtime simulated({.backend = Backend::cpu});
  const Comparison found = compare(simulated, {program, ports.inputs}, {.schedule = saved});
  const Comparison::Row& row = found.row("overlap-pageable");
  CHECK((row.packed() && row.upload_bytes < 256_KiB && row.unpacked_upload_bytes == 256_KiB));
  CHECK((row.download_bytes == 256_KiB && !row.cuda_graph && !found.row("sync-pinned").packed()));
}
