// Work on the cpu backend that is refused or stopped before it is done, counted in calls.

#include <doctest/doctest.h>

#include <atomic>

#include <sluice/device/stoppable.hpp>
#include <sluice/sluice.hpp>

#include "device/stop_scope.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"

namespace sluice::test {
namespace {

/// Counts the calls of a job's functor, and requests a stop in the hundredth.
struct CountedCalls {
  int operator()(int value) {
    if (++calls == 100) stop.request_stop();
    return value;
  }

  std::uint64_t calls = 0;
  std::stop_source stop;
};

}  // namespace

TEST_SUITE("cpu") {
  TEST_CASE("chunks that are too many to simulate are refused before any work") {
    for (const std::uint64_t items : {400'000U, 4'000'000U}) {
      CountedCalls counted;
      const std::vector<int> in(items);
      const auto define = [&](Pipeline& job, const Ports& ports) {
        const auto count = [&](int value) { return counted(value); };
        job.output(job.map("count", count, job.input<int>(ports.inputs[0])), ports.outputs[0]);
      };
      const Array array{Type::i32, {items}};
      const Workload program(Program{.inputs = {array},
                                     .outputs = {array},
                                     .prepare = one_pipeline(define),
                                     .reference = [&](const Ports&) { counted(0); }},
                             {read_memory(in)});
      std::vector<int> out;
      Pipeline job;
      define(job, {{read_memory(in)}, {collect(out)}});

      Runtime runtime = make_runtime();
      const MeasureOptions single_items{.schedule = {.chunk = 1}};
      const std::string least = "at least " + std::to_string(3 * items) + " operations";
      check_error([&] { compare(runtime, job, single_items); }, {least, "larger chunks"});
      check_error([&] { compare(runtime, program, single_items); }, {least});
      check_error([&] { sweep(runtime, program, {.chunks = {100'000, 1}}); }, {least});
      check_error([&] { tune(runtime, program, {single_items}); }, {least});
      CHECK(counted.calls == 0);
    }
  }

  TEST_CASE("a stop ends a map, a reduce or a for_each within its one chunk") {
    for (const std::uint64_t items : {100'000U, 1'000'000U}) {
      for (const std::string_view kind : {"map", "reduce", "for_each"}) {
        CountedCalls counted;
        const std::vector<int> in(items);
        Pipeline job;
        const auto values = job.input(in, {.width = items / 10});
        std::vector<int> out;
        if (kind == "map") {
          job.output(job.map("map", [&](int a) { return counted(a); }, values), collect(out));
        } else if (kind == "reduce") {
          const auto merge = [&](int a, int) { return counted(a); };
          job.output(job.reduce("reduce", 0, merge, values), collect(out));
        } else {
          const auto copies = job.channel<int>({.width = items / 10});
          job.for_each("for_each", reads(values), writes(copies),
                       [&](Position, Rows<const int>, Rows<int>) { counted(0); });
          job.output(copies, collect(out));
        }
        Plan plan = make_runtime().prepare(job, {.layout = Layout::sync});
        CAPTURE(kind);
        CHECK_THROWS_AS(plan.run({.stop = counted.stop.get_token()}), Cancelled);
        CHECK(counted.calls < 500);
      }
    }
  }

  TEST_CASE("a stop ends a task graph's kernel, and a parallel loop in a host task") {
    for (const std::uint64_t items : {100'000U, 1'000'000U}) {
      for (const bool in_kernel : {true, false}) {
        std::atomic<std::uint64_t> calls = 0;
        std::stop_source stop;
        const auto count = [&](std::uint64_t) {
          if (++calls >= 100) stop.request_stop();
        };
        Runtime runtime = make_runtime();
        TaskGraph graph;
        if (in_kernel) {
          graph.kernel(each("count", items, count));
        } else {
          graph.host("count", {}, [&] { parallel_for(items, count); });
        }
        CHECK_THROWS_AS(runtime.prepare(graph).run({.stop = stop.get_token()}), Cancelled);
        // Each thread ends the range that it is in.
        CHECK(calls < 20'000 * (in_kernel ? 1 : usable_cores()));
      }
    }
  }

  TEST_CASE("a stop spares a kernel that someone else launched") {
    const Stream stream(Device({.backend = Backend::cpu}));
    int calls = 0;
    stream.launch(each("count", 10, [&](std::uint64_t) { ++calls; }));
    std::stop_source stop;
    stop.request_stop();
    const detail::StopScope scope(stop.get_token());
    stream.synchronize();
    CHECK(calls == 10);
  }
}

TEST_CASE("a reference sees the stop of its measurement") {
  CountedCalls counted;
  const auto reference = [&](const Ports&) {
    stoppable_ranges(1'000'000, task_stop_token(), [&](std::uint64_t first, std::uint64_t end) {
      // The ranges follow each other with no gap.
      CHECK(first == counted.calls);
      for (; first < end; ++first) counted(0);
    });
  };
  const Program program{.outputs = {{}},
                        .prepare = [](Runtime&, const Schedule&, const Ports&) { return Steps{}; },
                        .reference = reference};
  Runtime runtime = make_runtime();
  CHECK_THROWS_AS(compare(runtime, program, {.stop = counted.stop.get_token()}), Cancelled);
  CHECK(counted.calls < 500);
}

}  // namespace sluice::test
