#include <atomic>
#include <filesystem>

#include <sluice/sluice.hpp>

#include "core/pipeline/common.hpp"
#include "support/link_bytes.hpp"
#include "support/wrapped_backend.hpp"

using namespace sluice;
using namespace sluice::test;

namespace {

using Cell = std::uint32_t;
using Cells = std::vector<Cell>;

constexpr std::uint64_t plate_rows = 256;
constexpr std::uint64_t plate_columns = 64;
constexpr std::uint64_t plate_bytes = plate_rows * plate_columns * sizeof(Cell);

struct Smear {
  SLUICE_FN void operator()(StepPosition at, Rows<const Cell> in, Rows<Cell> out) const {
    out(at.item, at.column) = 3 * in(at.item - 1, at.column) + in(at.item, at.column) +
                              7 * in(at.item + 1, at.column) + static_cast<Cell>(at.step);
  }
};

Cells smeared(Cells now, std::uint64_t steps, std::uint64_t width = plate_columns) {
  Cells next(now.size());
  for (std::uint64_t step = 0; step < steps; ++step, now.swap(next)) {
    for (std::uint64_t i = 0; i < now.size(); ++i)
      next[i] = 3 * now[i < width ? i : i - width] + now[i] +
                7 * now[i + width < now.size() ? i + width : i] + static_cast<Cell>(step);
  }
  return now;
}

/// `Smear` as an existing kernel would be launched.
struct SmearRange {
  Rows<const Cell> in;
  Rows<Cell> out;
  std::uint64_t step;

  SLUICE_FN void operator()(std::uint64_t i) const {
    Smear{}(
        {{static_cast<std::int64_t>(i / out.width()), static_cast<std::int64_t>(i % out.width())},
         step},
        in, out);
  }
};

struct Plate {
  Plate() { std::iota(start.begin(), start.end(), 0); }

  Channel<Cell> smear(Channel<Cell> from, std::uint64_t steps) {
    return job.iterate("smear", steps, from, {.before = 1, .after = 1}, Smear{});
  }
  Plan prepare(std::uint64_t steps, const Schedule& schedule) {
    job = Pipeline();
    job.output(smear(job.input(start, {.width = plate_columns}), steps), end);
    return runtime.prepare(job, schedule);
  }
  LinkBytes run(std::uint64_t steps, const Schedule& schedule) {
    Plan plan = prepare(steps, schedule);
    std::ranges::fill(end, 0);
    const LinkBytes bytes = link_bytes(runtime, [&] { plan.run(); });
    CHECK((end == smeared(start, steps)));
    return bytes;
  }

  Runtime runtime = make_runtime(5);
  Cells start = Cells(plate_rows * plate_columns);
  Cells end = start;
  Pipeline job;
};

}  // namespace

TEST_CASE_FIXTURE(Plate, "steps over data that fits take it up once and down once") {
  for (const std::uint64_t steps : {0U, 1U, 2U, 3U, 100U, 300U}) {
    for (const Schedule& schedule :
         {Schedule{}, Schedule{.chunk = 50}, Schedule{.chunk = 50, .steps_per_pass = 40}}) {
      INFO(steps, " steps, ", schedule);
      CHECK(run(steps, schedule) == LinkBytes{plate_bytes, plate_bytes});
    }
  }
}

TEST_CASE_FIXTURE(Plate, "100 steps in half the volume's size upload it fewer than 10 times") {
  const Schedule half{.device_memory = plate_bytes / 2};
  CHECK(run(100, half).up < 10 * plate_bytes);
  CHECK(runtime.device().memory_use(Memory::device).peak_bytes <= plate_bytes / 2);

  const PlanSummary summary = prepare(100, half).summary();
  CHECK(summary.passes == divide_up(100, *summary.schedule.steps_per_pass));
  CHECK(run(100, summary.schedule).up == summary.passes * plate_bytes);
  CHECK(prepare(100, {.layout = Layout::sync, .device_memory = plate_bytes / 2}).summary().passes ==
        summary.passes);
}

TEST_CASE_FIXTURE(
    Plate, "one device computes each value of each step once, and starts before all has come") {
  std::uint64_t items = 0;
  const auto launch = [&items](Chunk& chunk, Rows<const Cell> in, Rows<Cell> out) {
    items += chunk.items();
    const Kernel kernel = each("smear", out.size(), SmearRange{in, out, chunk.step()});
    chunk.stream() != nullptr ? kernel.on_gpu(chunk.stream()) : kernel.on_cpu();
  };
  const auto result = job.channel<Cell>({.width = plate_columns});
  job.stage("smear", reads(job.input(start, {.width = plate_columns}), {1, 1}), writes(result),
            launch)
      .on_cpu(launch)
      .steps(200);
  job.output(result, end);
  const Trace trace = run_checked(
      runtime, runtime.prepare(job, {.chunk = 16, .layout = Layout::engines, .staging = false}));
  CHECK((end == smeared(start, 200)));
  CHECK(items == 200 * plate_rows);
  const auto first = std::ranges::find(trace.operations, "smear", &Operation::name);
  CHECK(first->accesses.back().bytes == 16 * plate_columns * sizeof(Cell));

  if (backend() == Backend::cpu) return;
  Pipeline shorter;
  shorter.output(
      shorter.iterate("smear", 9, shorter.input(start, {.width = plate_columns}), {1, 1}, launch),
      end);
  runtime.run(shorter, {.chunk = 16});
  CHECK((end == smeared(start, 9)));
}

TEST_CASE_FIXTURE(Plate, "memory grows with the steps of a pass only by their halos") {
  const auto bytes = [&](std::uint64_t steps) {
    return prepare(steps, {.chunk = 16, .depth = 2}).summary().device_bytes;
  };
  // One more item in each of two slots, and in two buffers between steps.
  CHECK(bytes(60) - bytes(10) == 50 * 4 * plate_columns * sizeof(Cell));
  CHECK(bytes(1'000'000) == bytes(1000));
}

TEST_CASE_FIXTURE(Plate, "steps may work in place, on any number of devices") {
  const Cells expected = smeared(start, 21);
  for (const int devices : {1, 3}) {
    runtime = make_runtime(5, devices);
    for (const Schedule& schedule : {Schedule{.chunk = 9}, Schedule{.device_memory = 10_KiB}}) {
      end = start;
      job = Pipeline();
      job.output(smear(job.input(end, {.width = plate_columns}), 21), end);
      run_checked(runtime, runtime.prepare(job, schedule));
      CHECK((end == expected));
    }
  }
}

TEST_CASE_FIXTURE(Plate, "runs over a kept array take further steps with nothing on the link") {
  const Cells expected = smeared(smeared(start, 30), 30);
  const Kept<Cell> kept = runtime.keep(start);
  job.output(smear(job.input(kept, {.width = plate_columns}), 30), kept);
  Plan plan = runtime.prepare(job, {.chunk = 40});
  CHECK(link_bytes(runtime, [&] { plan.run(); }) == LinkBytes{plate_bytes, 0});
  CHECK(link_bytes(runtime, [&] { plan.run(); }) == LinkBytes{});
  kept.fetch();
  CHECK((start == expected));
}

TEST_CASE_FIXTURE(Plate,
                  "between passes a file waits beside its output, which appears only at the end") {
  const TempFolder folder;
  write_text(folder / "in", as_text(start));
  write_text(folder / "out", "precious");
  job.output(smear(job.input<Cell>(read_file(folder / "in"), {.width = plate_columns}), 40),
             write_file(folder / "out"));
  Plan plan = runtime.prepare(job, {.device_memory = 12_KiB});
  REQUIRE(plan.summary().passes > 2);

  std::stop_source stop;
  bool waits_in_folder = false;
  const auto cancel_halfway = [&](const Progress& at) {
    if (at.items < plate_rows / 2) return;
    for (const auto& open : std::filesystem::directory_iterator("/proc/self/fd")) {
      std::error_code closed;
      const auto target = std::filesystem::read_symlink(open, closed);
      waits_in_folder =
          waits_in_folder || target.string().starts_with((folder / "sluice-").string());
    }
    stop.request_stop();
  };
  CHECK_THROWS_AS(plan.run({.progress = cancel_halfway, .stop = stop.get_token()}), Cancelled);
  CHECK(waits_in_folder);
  CHECK(read_text(folder / "out") == "precious");

  std::vector<std::uint64_t> reported;
  plan.run({.progress = [&](const Progress& at) { reported.push_back(at.items); }});
  CHECK(std::ranges::is_sorted(reported));
  CHECK(reported.back() == plate_rows);
  CHECK((read_text(folder / "out") == as_text(smeared(start, 40))));
  CHECK(folder.size() == 2);
}

TEST_CASE_FIXTURE(Plate, "a run that is cancelled between passes spoils its kept output") {
  const Kept<Cell> kept = runtime.keep(end);
  job.output(smear(job.input(start, {.width = plate_columns}), 4), kept);
  std::stop_source stop;
  const auto cancel = [&](const Progress&) { stop.request_stop(); };
  CHECK_THROWS_AS(
      runtime.run(job, {.steps_per_pass = 2}, {.progress = cancel, .stop = stop.get_token()}),
      Cancelled);
  check_error([&] { kept.fetch(); }, {"incomplete"});
}

TEST_CASE_FIXTURE(Plate, "a run holds its kept arrays from its start, and between its passes") {
  const Kept<Cell> kept = runtime.keep(end);
  const auto in = job.input(start, {.width = plate_columns});
  job.output(smear(in, 40), kept);
  std::atomic<bool> released = false;
  job.host_stage("wait", reads(in), [&](Chunk&, auto) { released.wait(false); });
  const Run run = runtime.prepare(job, {.steps_per_pass = 1}).start();
  for (int i = 0; i < 200; ++i) check_error([&] { kept.fetch(); }, {"a run is writing"});
  released = true;
  released.notify_all();
  run.wait();
  kept.fetch();
  CHECK((end == smeared(start, 40)));
}

TEST_CASE_FIXTURE(Plate, "a run that does not begin leaves its kept output as it was") {
  const Kept<Cell> kept = runtime.keep(end);
  job.output(smear(job.input(start, {.width = plate_columns}), 4), kept);
  std::stop_source stop;
  stop.request_stop();
  for (const int steps : {4, 2}) {
    Plan plan = runtime.prepare(job, {.steps_per_pass = steps});
    plan.run();
    CHECK_THROWS_AS(plan.run({.stop = stop.get_token()}), Cancelled);
    kept.fetch();
    CHECK((end == smeared(start, 4)));
  }
}

TEST_CASE_FIXTURE(Plate, "passes that end in the home of a kept input leave nothing stale of it") {
  const Cells expected = smeared(smeared(start, 4), 4);
  job.output(smear(job.input(runtime.keep(start), {.width = plate_columns}), 4), start);
  Plan plan = runtime.prepare(job, {.steps_per_pass = 2});
  plan.run();
  plan.run();
  CHECK((start == expected));
}

TEST_CASE_FIXTURE(Plate, "with no budget, steps make do with what the device has free") {
  const auto allow = [](const Call&) { return true; };
  runtime = Runtime(open_wrapped({.backend = backend()}, allow, plate_bytes / 2), {});
  CHECK(prepare(100, {}).summary().passes > 1);
  run(100, {});
}

TEST_CASE_FIXTURE(Plate, "a billion steps are submitted as they are taken, and can be cancelled") {
  start.resize(2 * plate_columns);
  end = start;
  std::stop_source stop;
  int reports = 0;
  const auto cancel = [&](const Progress&) {
    if (++reports == 5) stop.request_stop();
  };
  CHECK_THROWS_AS(prepare(1'000'000'000, {}).run({.progress = cancel, .stop = stop.get_token()}),
                  Cancelled);
}

TEST_CASE_FIXTURE(Plate, "a live source takes all its steps in one pass") {
  const auto fed = job.channel<Cell>();
  job.source("feed", writes(fed), [](Chunk& chunk, Rows<Cell> out) {
    const std::uint64_t count = std::min<std::uint64_t>({chunk.items(), 500 - chunk.first(), 37});
    std::iota(out.begin(), out.begin() + count, static_cast<Cell>(chunk.first()));
    return count;
  });
  job.output(smear(fed, 90), collect(end));
  Plan plan = runtime.prepare(job, {.chunk = 64, .steps_per_pass = 10});
  CHECK(plan.summary().passes == 1);
  plan.run();
  start.resize(500);
  CHECK((end == smeared(start, 90, 1)));
  check_error([&] { runtime.prepare(job, {.device_memory = 1_KiB}); },
              {"device memory", "All steps must take one pass"});
}

TEST_CASE_FIXTURE(Plate, "what cannot iterate is refused") {
  const auto in = job.input(start, {.width = plate_columns, .name = "plate"});
  const auto nothing = [](Chunk&, auto...) {};
  const auto refused = [&](std::initializer_list<std::string_view> parts,
                           const Schedule& schedule = {}) {
    check_error([&] { runtime.prepare(job, schedule); }, parts);
  };
  const auto out = job.channel<Cell>({.width = plate_columns});
  SUBCASE("no result") {
    job.host_stage("step", reads(in), nothing).steps(2);
    refused({"stage \"step\" iterates", "read a channel and write one"});
  }
  SUBCASE("another width") {
    job.host_stage("step", reads(in), writes(job.channel<Cell>({.name = "thin"})), nothing)
        .steps(2);
    refused({"\"thin\" in place of \"plate\"", "one type and width"});
  }
  SUBCASE("state") {
    job.host_stage("step", reads(in), writes(out), accumulates(job.resident<int>(1)), nothing)
        .steps(2);
    refused({"use no state", "reduce in a later stage"});
  }
  SUBCASE("more steps in a pass than the budget holds") {
    job.output(smear(in, 100), end);
    refused({"the budget is 8 KiB", "--steps-per-pass"},
            {.device_memory = 8_KiB, .steps_per_pass = 50});
    refused({"steps_per_pass is 0"}, {.steps_per_pass = 0});
  }
}
