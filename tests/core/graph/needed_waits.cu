// Every wait that the planner issues is needed: without it the race checker complains, and some
// legal order gives a wrong result.

#include <algorithm>
#include <numeric>

#include <sluice/device/buffer.hpp>
#include <sluice/device/recording.hpp>
#include <sluice/trace/races.hpp>

#include <sluice/pipeline/runtime.hpp>
#include "support/checks.hpp"
#include "support/wrapped_backend.hpp"

using namespace sluice;

namespace {

/// Unsigned, since a run that lacks a wait multiplies whatever it finds.
struct Triple {
  SLUICE_FN unsigned operator()(unsigned x) const { return 3 * x; }
};

struct Outcome {
  Trace trace;
  bool right;
};

/// Four chunks over two slots. They fit the planner's window, so waits are issued in the trace's
/// order.
Outcome run_without(std::size_t dropped, Schedule schedule, std::uint64_t seed) {
  std::size_t waits = 0;
  Runtime runtime(test::open_wrapped({.shuffle = seed},
                                     [&](const test::Call& call) {
                                       return call.name != "wait" || waits++ != dropped;
                                     }),
                  {});
  const Buffer<unsigned> in(runtime.device(), 32, {Memory::pinned});
  const Buffer<unsigned> out(runtime.device(), 32, {Memory::pinned});
  std::iota(in.begin(), in.end(), 1U);
  Pipeline job;
  job.output(job.map("triple", Triple{}, job.input(in, {.name = "in"})), out);
  schedule.chunk = 8;
  schedule.depth = 2;
  Plan plan = runtime.prepare(job, schedule);
  Recording recording(runtime.device());
  plan.run();
  return {recording.finish(),
          std::ranges::equal(in, out, [](unsigned x, unsigned y) { return y == 3 * x; })};
}

}  // namespace

TEST_CASE("each wait is needed" * doctest::test_suite("cpu")) {
  for (const Schedule& schedule : {Schedule{.layout = Layout::engines}, Schedule{.streams = 3}}) {
    const Outcome whole = run_without(SIZE_MAX, schedule, 1);
    REQUIRE(whole.right);
    REQUIRE(find_races(whole.trace).empty());

    std::size_t waits = 0;
    for (std::size_t id = 0; id < whole.trace.operations.size(); ++id) {
      const Operation& wait = whole.trace.operations[id];
      if (wait.kind != Operation::Kind::wait) continue;
      INFO("wait ", waits, " of ", schedule);
      Trace without = whole.trace;
      without.operations[id].after.clear();
      const auto consumer =
          std::find_if(without.operations.begin() + static_cast<long>(id), without.operations.end(),
                       [](const Operation& next) { return next.kind != Operation::Kind::wait; });
      const auto races = find_races(without);
      const auto race = std::ranges::find(races, wait.after.front(),
                                          [](const Race& found) { return found.earlier.id; });
      REQUIRE(race != races.end());
      CHECK(race->later.id == consumer - without.operations.begin());
      const std::string slot = " (slot " + std::to_string(*consumer->chunk % 2) + ')';
      CHECK((race->buffer == "in" + slot || race->buffer == "triple" + slot));

      std::uint64_t seed = 1;
      while (seed < 2000 && run_without(waits, schedule, seed).right) ++seed;
      CHECK(seed < 2000);
      ++waits;
    }
    CHECK(waits == (schedule.streams ? 4 : 12));
  }
}
