// No schedule changes a result.

#include <algorithm>
#include <numeric>

#include <sluice/device/buffer.hpp>
#include <sluice/device/pinned.hpp>
#include <sluice/device/recording.hpp>

#include "pipeline/runnable.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"

using namespace sluice;

namespace {

struct Mix {
  SLUICE_FN std::int32_t operator()(std::int32_t a, std::int16_t b) const { return 3 * a - b; }
};

struct Mixing {
  Mixing(const Runtime& runtime, std::size_t n, Memory memory)
      : a(runtime.device(), n, {memory}),
        b(runtime.device(), n, {memory}),
        c(runtime.device(), n, {memory}) {
    const auto first = job.input(a, {.name = "a"});
    job.output(job.map("mix", Mix{}, first, job.input(b)), c);
    refill();
  }

  /// Other values each time, so that what an earlier run left in a slot is wrong.
  void refill() {
    std::iota(a.begin(), a.end(), start += 1000);
    for (std::size_t i = 0; i < b.size(); ++i) b[i] = static_cast<std::int16_t>(i % 251);
    std::ranges::fill(c, -1);
  }

  bool right() const {
    for (std::size_t i = 0; i < c.size(); ++i) {
      if (c[i] != 3 * (start + static_cast<int>(i)) - static_cast<int>(i % 251)) return false;
    }
    return true;
  }

  Buffer<std::int32_t> a;
  Buffer<std::int16_t> b;
  Buffer<std::int32_t> c;
  Pipeline job;
  int start = 0;
};

}  // namespace

TEST_CASE("every layout, depth and awkward length gives the reference result with no race") {
  constexpr std::size_t chunk = 37;
  for (const auto seed : test::seeds(24)) {
    Runtime runtime = test::make_runtime(seed);
    for (const Memory memory : {Memory::pageable, Memory::pinned}) {
      for (const std::size_t n :
           {std::size_t{0}, std::size_t{1}, chunk - 1, chunk, chunk + 1, std::size_t{409}}) {
        Mixing mixing(runtime, n, memory);
        for (const Schedule& schedule : test::every_schedule(chunk)) {
          INFO("seed ", seed, ", ", n, " items, ", schedule);
          mixing.refill();
          test::run_checked(runtime, runtime.prepare(mixing.job, schedule));
          CHECK(mixing.right());
        }
      }
    }
  }
}

TEST_CASE("streams, ramps, staging, budgets and devices change no result") {
  const std::vector<Schedule> schedules{
      {},
      {.streams = 3},
      {.chunk = 5000, .depth = 2, .streams = 5},
      {.chunk = 5000, .depth = 5, .streams = 2, .layout = Layout::breadth_first},
      {.chunk = 30'000, .ramp = true},
      {.chunk = 30'000, .staging = false},
      {.layout = Layout::sync, .staging = true},
      {.layout = Layout::sync, .device_memory = 100_KiB},
      {.layout = Layout::zero_copy},
      {.device_memory = 200_KiB, .pinned_memory = 24_KiB}};
  for (const auto seed : test::seeds(2)) {
    for (const int devices : {1, 3}) {
      Runtime runtime = test::make_runtime(seed, devices);
      for (const Memory memory : {Memory::pageable, Memory::pinned}) {
        Mixing mixing(runtime, 300'007, memory);
        for (const Schedule& schedule : schedules) {
          INFO("seed ", seed, ", ", devices, " devices, ", schedule);
          mixing.refill();
          test::run_checked(runtime, runtime.prepare(mixing.job, schedule));
          CHECK(mixing.right());
        }
      }
    }
  }
}

TEST_CASE("a second run of a plan, and a second plan of a job, allocate nothing") {
  Runtime runtime = test::make_runtime();
  Mixing mixing(runtime, 3'000'000, Memory::pageable);
  const auto allocations = [&] {
    return std::pair(runtime.device().memory_use(Memory::device).allocations,
                     runtime.device().memory_use(Memory::pinned).allocations);
  };
  std::optional plan = runtime.prepare(mixing.job);
  plan->run();
  const auto warm = allocations();
  REQUIRE(warm.first > 0);
  REQUIRE(warm.second > 0);

  mixing.refill();
  plan->run();
  CHECK(mixing.right());
  CHECK(allocations() == warm);
  plan.reset();
  runtime.run(mixing.job);
  CHECK(allocations() == warm);
}

TEST_CASE("a plan notices that its memory has been pinned or unpinned, in whole or in part") {
  Runtime runtime = test::make_runtime();
  Mixing mixing(runtime, 1'000'000, Memory::pageable);
  Plan plan = runtime.prepare(mixing.job, {.chunk = 300'000, .staging = false});
  const auto route_of_a = [&] {
    mixing.refill();
    plan.run();
    CHECK(mixing.right());
    return plan.summary().steps.front();
  };
  {
    const ScopedPin pin(runtime.device(), mixing.a);
    CHECK(route_of_a() == "upload a, directly");
  }
  {
    const ScopedPin pin(runtime.device(), mixing.a.span(0, 450'000));
    CHECK(route_of_a() == "upload a, through the pinned ring");
  }
  CHECK(route_of_a() == "upload a, as ordinary memory, which holds the host");
}

TEST_CASE("zero copy issues no copy and takes no device memory") {
  Runtime runtime = test::make_runtime();
  Mixing mixing(runtime, 100'001, Memory::pinned);
  mixing.refill();
  const Plan plan = runtime.prepare(mixing.job, {.layout = Layout::zero_copy});
  const Trace trace = test::run_checked(runtime, plan);
  CHECK(mixing.right());
  CHECK(plan.summary().device_bytes == 0);
  CHECK(std::ranges::count(trace.operations, Operation::Kind::upload, &Operation::kind) == 0);
  CHECK(std::ranges::count(trace.operations, Operation::Kind::download, &Operation::kind) == 0);
  CHECK(trace.operations.front().link_up == 600'006);
  CHECK(trace.operations.front().link_down == 400'004);
}

TEST_CASE("a large map over pinned memory goes the way that its link is faster") {
  const Runtime runtime = test::make_runtime();
  Mixing mixing(runtime, 2_MiB, Memory::pinned);
  const auto state =
      std::make_shared<detail::RuntimeState>(runtime.devices(), 2, runtime.profile());
  const auto layout = [&](const Pipeline& job, const Schedule& schedule = {}) {
    Plan plan(detail::prepare_pipeline(state, job.spec(), schedule));
    mixing.refill();
    plan.run();
    CHECK(mixing.right());
    return *plan.summary().schedule.layout;
  };
  state->link = {.by_engines = 50e6, .by_kernel = 43e6};
  CHECK(layout(mixing.job) == Layout::engines);
  state->link = {.by_engines = 26e6, .by_kernel = 31e6};
  CHECK(layout(mixing.job) == Layout::zero_copy);
  CHECK(layout(mixing.job, {.depth = 2}) == Layout::engines);
  CHECK(layout(mixing.job, {.pinned_memory = 1_MiB}) == Layout::engines);

  Pipeline heavy;
  const auto first = heavy.input(mixing.a);
  const auto mixed = heavy.map("mix", Mix{}, first, heavy.input(mixing.b));
  heavy.cost(mixed, {.operations = 1e5});
  heavy.output(mixed, mixing.c);
  CHECK(layout(heavy) == Layout::engines);
}

TEST_CASE("the link is timed once, and in no recording" * doctest::test_suite("gpu")) {
  const Runtime runtime = test::make_runtime();
  Mixing mixing(runtime, 2_MiB, Memory::pinned);
  const auto state =
      std::make_shared<detail::RuntimeState>(runtime.devices(), 2, runtime.profile());
  Recording recording(runtime.device());
  detail::prepare_pipeline(state, mixing.job.spec(), {});
  CHECK(std::ranges::count(recording.finish().operations, Operation::Kind::upload,
                           &Operation::kind) == 0);
  const detail::LinkRates first = state->link.value();
  CHECK(std::min(first.by_engines, first.by_kernel) > 0);
  detail::prepare_pipeline(state, mixing.job.spec(), {});
  CHECK(state->link->by_engines == first.by_engines);
}

TEST_CASE("the layouts issue in their own orders, on non-blocking streams") {
  Runtime runtime = test::make_runtime();
  Mixing mixing(runtime, 40, Memory::pinned);
  const auto order = [&](Layout layout) {
    const Trace trace = test::run_checked(
        runtime, runtime.prepare(mixing.job, {.chunk = 10, .depth = 2, .layout = layout}));
    std::string text;
    for (const Operation& operation : trace.operations) {
      if (operation.lane == 0) continue;
      CHECK(trace.lanes[operation.lane].kind == Lane::Kind::non_blocking_stream);
      text += "udckrw"[static_cast<int>(operation.kind)] + std::to_string(operation.lane) + ' ';
    }
    return text;
  };
  CHECK(order(Layout::depth_first) == "u1 u1 k1 d1 u2 u2 k2 d2 u1 u1 k1 d1 u2 u2 k2 d2 ");
  CHECK(order(Layout::breadth_first) == "u1 u1 u2 u2 k1 k2 d1 d2 u1 u1 u2 u2 k1 k2 d1 d2 ");
  // One wait covers both uploads, and a slot's reuse adds one before the upload and the kernel.
  CHECK(order(Layout::engines) ==
        "u1 u1 w2 k2 w3 d3 u1 u1 w2 k2 w3 d3 w1 u1 u1 w2 w2 k2 w3 d3 w1 u1 u1 w2 w2 k2 w3 d3 ");
}
