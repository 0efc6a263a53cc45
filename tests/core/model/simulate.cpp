#include <sluice/model/simulate.hpp>

#include <array>

#include <sluice/trace/order.hpp>

#include "model/costs.hpp"
#include "support/checks.hpp"
#include "support/chunked_trace.hpp"
#include "support/random_trace.hpp"

using namespace sluice;
using Kind = Operation::Kind;
using test::ChunkedJob;

namespace {

/// No overheads, and rates at which a `unit` takes 1 ms.
constexpr std::uint64_t unit = 10'000'000;

Profile ideal() {
  Profile p;
  p.upload_gb_s = p.download_gb_s = p.duplex_upload_gb_s = p.duplex_download_gb_s = {10};
  p.thread_copy_gb_s = p.giga_operations_s = p.memory_gb_s = p.thread_giga_operations_s = {10};
  p.host_copy_gb_s = p.host_memory_gb_s = {1000};
  p.copy_latency_us = p.kernel_latency_us = p.handoff_us = p.wake_us = {0};
  p.copy_call_us = p.launch_call_us = p.event_call_us = p.allocation_us = {0};
  return p;
}

constexpr ChunkedJob four{.up = 4 * unit, .kernel_ms = 4, .down = 4 * unit, .chunks = 4};

double ms(const Trace& trace, const Profile& profile) {
  return extent(simulate(trace, profile)).length();
}

doctest::Approx exactly(double value) { return doctest::Approx(value).epsilon(1e-9); }

}  // namespace

TEST_CASE("four equal chunks take the textbook's time on each kind of device") {
  ChunkedJob one_stream = four, breadth = four;
  one_stream.streams = 1;
  breadth.breadth_first = true;
  Profile profile = ideal();
  CHECK(ms(one_stream.trace(), profile) == exactly(12));
  CHECK(ms(four.trace(), profile) == exactly(6));
  CHECK(ms(breadth.trace(), profile) == exactly(6));
  CHECK(detail::heaviest_load(four.trace(), profile).floor_ms(profile) == exactly(4));
  profile.copy_engines = {1};
  CHECK(ms(four.trace(), profile) == exactly(8));
  CHECK(detail::heaviest_load(four.trace(), profile).floor_ms(profile) == exactly(8));
  profile.queues = {1};
  CHECK(ms(four.trace(), profile) == exactly(12));
  CHECK(ms(breadth.trace(), profile) == exactly(8));
  profile.copy_engines = {2};
  CHECK(ms(four.trace(), profile) == exactly(6));
}

TEST_CASE("the link is slower only while both directions are busy") {
  Profile profile = ideal();
  profile.duplex_upload_gb_s = profile.duplex_download_gb_s = {5};
  test::HandTrace copies, zero_copy;
  copies.add({.kind = Kind::upload, .lane = copies.lane("up"), .bytes = 3 * unit});
  copies.add({.kind = Kind::download, .lane = copies.lane("down"), .bytes = unit});
  zero_copy.add({.lane = zero_copy.lane("compute"), .link_up = 3 * unit, .link_down = unit});
  CHECK(simulate(copies, profile).operations[1].time.end == exactly(2));
  CHECK(ms(copies, profile) == exactly(4));
  CHECK(ms(zero_copy, profile) == exactly(4));
  CHECK(detail::heaviest_load(zero_copy, profile).floor_ms(profile) == exactly(4));
}

TEST_CASE("a copy starts later only while the other direction is busy") {
  Profile profile = ideal();
  profile.duplex_delay_us = {500};
  test::HandTrace copies;
  const auto down = copies.lane("down");
  copies.add({.kind = Kind::upload, .lane = copies.lane("up"), .bytes = 2 * unit});
  for (int i = 0; i < 3; ++i) copies.add({.kind = Kind::download, .lane = down, .bytes = unit});
  // The upload lasts until the second download has started.
  CHECK(ms(copies, profile) == exactly(1.5 + 1.5 + 1));
  profile.copy_engines = {1};
  CHECK(ms(copies, profile) == exactly(5));
}

TEST_CASE("the delay of a packed upload holds up its own stream, and no other") {
  Profile profile = ideal();
  profile.widen_delay_us = {500};
  const auto two_on = [&](int streams, std::uint64_t unpacked) {
    test::HandTrace trace;
    const auto first = trace.lane("first");
    for (const auto lane : {first, streams == 1 ? first : trace.lane("second")})
      trace.add({.kind = Kind::upload, .lane = lane, .bytes = unit, .unpacked_bytes = unpacked});
    return ms(trace, profile);
  };
  CHECK(two_on(1, 4 * unit) == exactly(3));
  CHECK(two_on(2, 4 * unit) == exactly(2.5));
  CHECK(two_on(1, 0) == exactly(2));
}

TEST_CASE("kernels take turns, each for its larger cost plus its time") {
  test::HandTrace trace;
  trace.add({.lane = trace.lane("a"), .cost = {.operations = 2 * unit, .bytes = unit, .ms = 1}});
  trace.add({.lane = trace.lane("b"), .cost = {.operations = unit, .bytes = 4 * unit}});
  trace.add({.kind = Kind::device_copy, .lane = trace.lane("c"), .bytes = unit});
  CHECK(ms(trace, ideal()) == exactly(3 + 4 + 2));
}

TEST_CASE("calls take turns on the issuer, and a pageable copy holds it") {
  Profile profile = ideal();
  profile.launch_call_us = {5000};
  CHECK(ms(four.trace(), profile) == exactly(4 * 5 + 2));
  ChunkedJob pageable = four;
  pageable.memory = Memory::pageable;
  CHECK(ms(pageable.trace(), ideal()) == exactly(4 * (2 + 1 + 2)));
}

TEST_CASE("an allocation takes the issuer's time, and a release waits for the device first") {
  Profile profile = ideal();
  profile.allocation_us = {1000};
  test::HandTrace trace;
  trace.add({.lane = trace.lane("a"), .cost = {.ms = 5}});
  trace.add({.kind = Kind::allocate, .bytes = 1_GiB, .memory = Memory::device});
  trace.add({.kind = Kind::release, .bytes = 1_GiB, .memory = Memory::device});
  CHECK(ms(trace, profile) == exactly(6));
  trace.add({.kind = Kind::allocate, .bytes = 1_GiB, .memory = Memory::pinned});
  CHECK(ms(trace, profile) == exactly(7 + profile.pin_ms_per_gib));
}

TEST_CASE("an operation in the ready queue holds its stream but not the issuer") {
  test::HandTrace trace;
  const auto source = trace.add(
      {.kind = Kind::source, .lane = trace.lane("feed", Lane::Kind::thread), .cost = {.ms = 5}});
  const auto stream = trace.lane("a");
  trace.add({.kind = Kind::upload, .lane = stream, .bytes = unit, .after = {source}});
  const auto behind = trace.add({.lane = stream});
  const auto apart = trace.add({.lane = trace.lane("b")});
  Profile profile = ideal();
  profile.queues = {1};
  const Trace timed = simulate(trace, profile);
  CHECK(timed.operations[behind].time.start == exactly(6));
  CHECK(timed.operations[apart].time.start == 0);
}

TEST_CASE("workers share an operation's parts, up to the host's copy rate") {
  test::HandTrace trace;
  trace.workers = 4;
  const auto pool = trace.lane("workers", Lane::Kind::workers);
  trace.add({.kind = Kind::staging, .lane = pool, .bytes = 8 * unit, .parts = 2});
  CHECK(ms(trace, ideal()) == exactly(4));
  trace.operations[0].parts = 100;
  CHECK(ms(trace, ideal()) == exactly(2));
  trace.add({.kind = Kind::host_task, .lane = pool, .cost = {.operations = 3 * unit}});
  CHECK(ms(trace, ideal()) == exactly(2 + 3));
  Profile profile = ideal();
  profile.host_copy_gb_s = {20};
  CHECK(ms(trace, profile) == exactly(4 + 3));
}

TEST_CASE("devices have their own links and share the host's memory") {
  const auto speedup = [](const Profile& profile) {
    return ms(ChunkedJob{.chunks = 256}.trace(), profile) /
           ms(ChunkedJob{.chunks = 256, .devices = 4}.trace(), profile);
  };
  Profile profile = Profile::named("h200");
  CHECK(speedup(profile) > 3.5);
  profile.host_memory_gb_s = {2 * 94};
  CHECK(speedup(profile) == doctest::Approx(2).epsilon(0.05));
}

TEST_CASE("h200 gives the times that were measured for c = a + b, within 5%") {
  const auto add = [](ChunkedJob job) {
    job.up = 2_GiB;
    job.kernel_ms = 0.75;
    return doctest::Approx(ms(job.trace(), Profile::named("h200"))).epsilon(0.05);
  };
  CHECK(add({.chunks = 1}) == 59.3);
  CHECK(add({.chunks = 16}) == 44.4);
  CHECK(add({.chunks = 1, .memory = Memory::pageable}) == 384);
  CHECK(add({.chunks = 16, .memory = Memory::pageable}) == 378);
}

TEST_CASE("every operation of any trace gets a time that respects its predecessors") {
  for (unsigned seed = 0; seed < 200; ++seed) {
    Trace trace = test::random_trace(seed, 100);
    for (std::size_t id = 0; id < trace.operations.size(); ++id) {
      Operation& operation = trace.operations[id];
      operation.bytes = id * 100'000;
      operation.memory = id % 5 == 0 ? Memory::pageable : Memory::pinned;
      if (operation.kind != Kind::kernel) continue;
      operation.kind = std::array{Kind::kernel, Kind::upload, Kind::download, Kind::wait}[id % 4];
    }
    const Profile profile = Profile::named(seed % 2 == 0 ? "h200" : "single-queue");
    const Trace timed = simulate(trace, profile);
    const auto before = predecessors(trace);
    for (std::size_t id = 0; id < before.size(); ++id) {
      const Operation& operation = timed.operations[id];
      REQUIRE(operation.time.end > 0);
      const double start = operation.lane == 0 ? operation.time.end : operation.time.start;
      for (const auto other : before[id]) CHECK(timed.operations[other].time.end <= start);
    }
    CHECK(ms(timed, profile) == extent(timed).length());
  }
}

TEST_CASE("a simulated trace says so, also when it is empty or long") {
  const Trace empty = simulate({}, Profile::named("t4"));
  CHECK(empty.times == Trace::Times::simulated);
  CHECK(empty.device == "t4");
  CHECK(extent(empty).length() == 0);
  constexpr std::uint32_t chunks = 66'000;
  CHECK(ms(ChunkedJob{.up = chunks * unit, .down = 0, .chunks = chunks}.trace(), ideal()) ==
        exactly(chunks));
}

TEST_CASE("an urgent kernel starts at once, and the one that it displaces ends later") {
  const auto times = [](int priority, double share) {
    test::HandTrace trace;
    trace.add({.lane = trace.lane("batch"), .cost = {.ms = 10}});
    trace.add({.lane = trace.lane("queued"), .cost = {.ms = 10}});
    trace.add(
        {.lane = trace.lane("small"), .cost = {.ms = 2}, .share = share, .priority = priority});
    const auto all = simulate(trace, ideal()).operations;
    return std::array{all[0].time.end, all[1].time.end, all[2].time.end};
  };
  CHECK(times(0, 1) == std::array{10.0, 20.0, 22.0});
  CHECK(times(-1, 1) == std::array{12.0, 22.0, 2.0});
  CHECK(times(-1, 0.25) == std::array{10.5, 20.5, 2.0});
  CHECK(times(1, 1) == std::array{10.0, 20.0, 22.0});
}

TEST_CASE("urgent kernels that fill the device take turns, ahead of those that wait") {
  test::HandTrace trace;
  for (const int priority : {-1, 0, -1})
    trace.add({.lane = trace.lane("own"), .cost = {.ms = 1}, .priority = priority});
  const auto all = simulate(trace, ideal()).operations;
  CHECK(std::array{all[0].time.end, all[1].time.end, all[2].time.end} == std::array{1.0, 3.0, 2.0});
}

TEST_CASE("a thread keeps its own pace, unless it waits for another by name") {
  for (const bool waits : {false, true}) {
    test::HandTrace trace;
    const auto other = trace.lane("host 2", Lane::Kind::issuer);
    const OperationId first = trace.add({.kind = Kind::host_access, .cost = {.ms = 3}});
    if (waits) trace.add({.kind = Kind::host_wait, .lane = other, .after = {first}});
    trace.add({.kind = Kind::host_access, .lane = other, .cost = {.ms = 2}});
    CHECK(ms(trace, ideal()) == exactly(waits ? 5 : 3));
  }
}

TEST_CASE("measured costs are taken by name and scaled by bytes") {
  test::HandTrace timed, other;
  timed.add(
      {.lane = timed.lane("a"), .name = "blur", .accesses = {{.bytes = 800}}, .time = {1, 9}});
  const auto stream = other.lane("a");
  other.add({.lane = stream, .name = "blur", .cost = {.bytes = 1e9}, .accesses = {{.bytes = 200}}});
  other.add({.lane = stream, .name = "new", .cost = {.ms = 5}});
  test::check_error([&] { with_measured_costs(other, timed); }, {"no times"});
  timed.times = Trace::Times::measured;
  CHECK(ms(with_measured_costs(other, timed), ideal()) == exactly(2 + 5));
}

TEST_CASE("a cost or a profile that makes no sense is refused") {
  test::check_error([] { simulate({}, {.upload_gb_s = {0}}); }, {"upload_gb_s"});
  test::check_error([] { simulate(ChunkedJob{.kernel_ms = -64}.trace(), {}); }, {"work", "-1"});
}
