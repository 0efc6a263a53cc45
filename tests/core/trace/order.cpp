#include <sluice/trace/order.hpp>

#include <bitset>

#include "support/checks.hpp"
#include "support/random_trace.hpp"

using namespace sluice;
using Kind = Operation::Kind;

TEST_CASE("streams are ordered within, and between them only by a wait") {
  test::HandTrace trace;
  const auto a = trace.lane("a"), b = trace.lane("b");
  const auto first = trace.add({.lane = a});
  const auto record = trace.add({.kind = Kind::record, .lane = a});
  const auto second = trace.add({.lane = a});
  const auto early = trace.add({.lane = b});
  const auto wait = trace.wait(b, record);
  const auto late = trace.add({.lane = b});

  CHECK(predecessors(trace)[wait] == std::vector{record, early});
  const HappensBefore ordered(trace);
  CHECK(ordered(first, second));
  CHECK(ordered(first, late));
  CHECK_FALSE(ordered(first, early));
  CHECK_FALSE(ordered(second, late));
  CHECK_FALSE(ordered(second, first));
  CHECK_FALSE(ordered(first, first));
}

TEST_CASE("the default stream takes turns with its own device's blocking streams only") {
  test::HandTrace trace;
  const auto legacy = trace.lane("default", Lane::Kind::default_stream);
  const auto a = trace.lane("a", Lane::Kind::blocking_stream);
  const auto b = trace.lane("b", Lane::Kind::blocking_stream);
  const auto on_a = trace.add({.lane = a});
  const auto on_b = trace.add({.lane = b});
  const auto apart = trace.add({.lane = trace.lane("non-blocking")});
  const auto elsewhere = trace.add({.lane = trace.lane("other", Lane::Kind::blocking_stream, 1)});
  const auto fence = trace.add({.lane = legacy});
  const auto then = trace.add({.lane = b});

  const HappensBefore ordered(trace);
  CHECK_FALSE(ordered(on_a, on_b));
  CHECK(ordered(on_a, fence));
  CHECK(ordered(on_a, then));
  CHECK_FALSE(ordered(apart, then));
  CHECK_FALSE(ordered(elsewhere, then));
}

TEST_CASE("a device-wide wait and a release wait for one device; an allocation for none") {
  for (const auto kind : {Kind::device_wait, Kind::release, Kind::allocate}) {
    test::HandTrace trace;
    const auto here = trace.add({.lane = trace.lane("a")});
    const auto elsewhere = trace.add({.lane = trace.lane("b", Lane::Kind::non_blocking_stream, 1)});
    trace.add({.kind = kind});
    const auto then = trace.add({.lane = trace.lane("c")});
    const HappensBefore ordered(trace);
    CHECK(ordered(here, then) == (kind != Kind::allocate));
    CHECK_FALSE(ordered(elsewhere, then));
  }
}

TEST_CASE("a pageable download holds the issuer, unless the ready queue held it") {
  const auto holds = [](Kind kind, Memory memory, bool queued) {
    test::HandTrace trace;
    const auto task =
        trace.add({.kind = Kind::host_task, .lane = trace.lane("workers", Lane::Kind::workers)});
    const auto stream = trace.lane("a");
    if (queued) trace.add({.lane = stream, .after = {task}});
    const auto copy = trace.add({.kind = kind, .lane = stream, .memory = memory});
    const auto then = trace.add({.lane = trace.lane("b")});
    return HappensBefore(trace)(copy, then);
  };
  CHECK(holds(Kind::download, Memory::pageable, false));
  CHECK_FALSE(holds(Kind::download, Memory::pageable, true));
  CHECK_FALSE(holds(Kind::download, Memory::pinned, false));
  CHECK_FALSE(holds(Kind::upload, Memory::pageable, false));
}

TEST_CASE("a thread is ordered and the workers are not") {
  for (const auto kind : {Lane::Kind::thread, Lane::Kind::workers}) {
    test::HandTrace trace;
    const Operation task{.kind = Kind::host_task, .lane = trace.lane("host", kind)};
    trace.operations = {task, task};
    CHECK(HappensBefore(trace)(0, 1) == (kind == Lane::Kind::thread));
  }
}

TEST_CASE("happens-before is the closure of the predecessors") {
  constexpr std::uint32_t size = 100;
  for (unsigned seed = 0; seed < 200; ++seed) {
    const Trace trace = test::random_trace(seed, size);
    const auto before = predecessors(trace);
    const HappensBefore ordered(trace);
    std::vector<std::bitset<size>> closure(size), answers(size);
    for (OperationId id = 0; id < size; ++id) {
      for (const auto parent : before[id]) (closure[id] |= closure[parent]).set(parent);
      for (OperationId other = 0; other < size; ++other) answers[id][other] = ordered(other, id);
    }
    CHECK_MESSAGE(answers == closure, "seed ", seed);
  }
}

TEST_CASE("a malformed trace is refused") {
  Trace trace;
  trace.operations = {{.lane = 3}};
  test::check_error([&] { predecessors(trace); }, {"operation 0", "lane 3"});
  trace.operations = {{.after = {0}}};
  test::check_error([&] { predecessors(trace); }, {"operation 0", "not earlier"});
}
