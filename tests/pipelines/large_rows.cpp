// The built-ins that go value by value, on arrays whose rows are too large to be chunks.

#include <sstream>

#include <sluice/measure/sweep.hpp>

#include "builtins.hpp"
#include "measure/replay.hpp"
#include "pipelines/harness.hpp"

namespace sluice::test {
namespace {

constexpr const char* value_by_value_names[]{"add", "balanced", "scale",  "silu",
                                             "sum", "scan",     "select", "swap"};

struct Shaped {
  Shaped(const std::string& name, const std::vector<std::uint64_t>& shape) {
    const command::Tool tool = pipelines::builtins();
    const command::Entry& entry = *std::ranges::find(tool.entries, name, &command::Entry::name);
    const std::vector inputs(entry.inputs.size(), command::random_input({Type::u32, shape}, 1));
    std::ostringstream unheard;
    program = entry.program(call_of(entry, unheard, {{"work", "1"}}), inputs);
    sources.assign(inputs.size(), inputs.front().source);
  }

  PlanSummary plan(const Schedule& schedule = {}) const {
    const Ports ports{sources, std::vector(program.outputs.size(), detail::discard())};
    return program.prepare(shared_runtime(), schedule, ports).front().plan()->summary();
  }

  Program program;
  std::vector<Source> sources;
};

}  // namespace

TEST_CASE("a leading axis of 1 takes no more memory than none, at ten times the size too") {
  for (const std::string name : value_by_value_names) {
    CAPTURE(name);
    for (const std::uint64_t planes : {546U, 5460U}) {
      const Schedule budget{.device_memory = 16_MiB};
      CHECK(Shaped(name, {1, planes, 820, 820}).plan(budget).device_bytes <= 16_MiB);
    }
    CHECK(Shaped(name, {1, 54, 820, 820}).plan().device_bytes ==
          Shaped(name, {54 * 820 * 820}).plan().device_bytes);
  }
}

TEST_CASE("split rows give the same result") {
  for (const std::string name : value_by_value_names) {
    CAPTURE(name);
    const Shaped job(name, {3, 33'335});
    const Schedule budget{.device_memory = 256_KiB};
    CHECK(job.plan(budget).items == 3 * 33'335);
    check_program(job.program, random_inputs(job.program),
                  {budget, {.chunk = 1001, .split_rows = true}});
  }
}

TEST_CASE("a chunk that is asked for counts rows, and a settled one gives the same plan again") {
  const Shaped job("add", {2, 1'000'000});
  CHECK(job.plan({.chunk = 1}).chunks == 2);
  CHECK(job.plan({.split_rows = false}).items == 2);

  const PlanSummary settled = job.plan();
  REQUIRE(settled.chunks > 2);
  const TempFolder folder;
  settled.schedule.save(folder / "schedule");
  const PlanSummary again = job.plan(Schedule::load(folder / "schedule"));
  CHECK((again.schedule == settled.schedule && again.items == settled.items));
}

TEST_CASE("a sweep's own chunks split rows, and those that are listed count rows" *
          doctest::test_suite("cpu")) {
  const Shaped job("add", {2, 100'000});
  const auto first_schedule = [&](const std::vector<std::uint64_t>& chunks) {
    return sweep(shared_runtime(), {job.program, job.sources}, {.chunks = chunks, .streams = {1}})
        .points.front()
        .front()
        .schedule;
  };
  CHECK(job.plan(first_schedule({})).items == 200'000);
  CHECK(job.plan(first_schedule({1})).chunks == 2);
  CHECK(tune(shared_runtime(), {job.program, job.sources}).split_rows == true);
}

}  // namespace sluice::test
