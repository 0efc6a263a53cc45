#include <sluice/trace/races.hpp>

#include <set>
#include <sstream>

#include <sluice/report/races.hpp>
#include <sluice/trace/order.hpp>

#include "support/checks.hpp"
#include "support/random_trace.hpp"

using namespace sluice;
using Kind = Operation::Kind;

namespace {

constexpr std::uint64_t base = 0x1000;

TracedAccess reading(std::uint64_t first, std::uint64_t bytes) {
  return {base + first, bytes, false, 0};
}
TracedAccess writing(std::uint64_t first, std::uint64_t bytes) {
  return {base + first, bytes, true, 0};
}

struct TwoStreams : test::HandTrace {
  TwoStreams() { buffers = {{.name = "slot", .address = base, .bytes = 4096}}; }
  std::uint32_t copy = lane("copy");
  std::uint32_t compute = lane("compute");
};

template <class T>
std::string text(const T& value) {
  std::ostringstream out;
  out << value;
  return out.str();
}

}  // namespace

TEST_CASE("each hazard is found with the bytes that are shared") {
  const auto races = [](TracedAccess first, TracedAccess second) {
    TwoStreams trace;
    trace.add({.lane = trace.copy, .accesses = {first}});
    trace.add({.lane = trace.compute, .accesses = {second}});
    return find_races(trace);
  };
  const auto found = races(writing(0, 100), reading(60, 100));
  REQUIRE(found.size() == 1);
  CHECK(found[0].hazard == Race::Hazard::read_after_write);
  CHECK(found[0].buffer == "slot");
  CHECK(found[0].offset == 60);
  CHECK(found[0].bytes == 40);
  CHECK(races(reading(0, 8), writing(0, 8)).at(0).hazard == Race::Hazard::write_after_read);
  CHECK(races(writing(0, 8), writing(0, 8)).at(0).hazard == Race::Hazard::write_after_write);
  CHECK(races(reading(0, 8), reading(0, 8)).empty());
  CHECK(races(writing(0, 8), writing(8, 8)).empty());
  CHECK(races(writing(0, 8), writing(4, 0)).empty());
}

TEST_CASE_FIXTURE(TwoStreams, "a race is reported once and whole where a third access splits it") {
  add({.lane = copy, .accesses = {writing(0, 100)}});
  add({.lane = copy, .accesses = {reading(20, 20)}});
  add({.lane = compute, .accesses = {reading(0, 100)}});
  const auto races = find_races(*this);
  REQUIRE(races.size() == 1);
  CHECK(races[0].bytes == 100);
}

TEST_CASE("the host may overwrite the source of a pageable upload, but not of a pinned one") {
  for (const auto memory : {Memory::pageable, Memory::pinned}) {
    TwoStreams trace;
    trace.add({.kind = Kind::upload,
               .lane = trace.copy,
               .memory = memory,
               .accesses = {reading(0, 8), writing(8, 8)}});
    trace.add({.kind = Kind::host_access, .accesses = {writing(0, 8)}});
    CHECK(find_races(trace).empty() == (memory == Memory::pageable));
    trace.add({.lane = trace.compute, .accesses = {reading(8, 8)}});
    CHECK(find_races(trace).back().later.lane.name == "compute");
  }
}

TEST_CASE_FIXTURE(TwoStreams, "a report names both places, the bytes and the missing wait") {
  const auto here = std::source_location::current();
  const auto early = add({.kind = Kind::record, .lane = copy});
  add({.kind = Kind::upload, .lane = copy, .accesses = {writing(0, 64)}, .where = here});
  wait(compute, early);
  add({.lane = compute, .name = "blur", .chunk = 3, .accesses = {reading(0, 64)}});
  CHECK(text(find_races(*this)) ==
        "operation 3: error: kernel \"blur\" of chunk 3 on stream \"compute\" may read bytes 0 to "
        "64 of \"slot\" too early [read-after-write]\n" +
            std::string(here.file_name()) + ":" + std::to_string(here.line()) +
            ": note: the upload on stream \"copy\" may still be writing them\n"
            "operation 2: note: this wait does not help: its event was not recorded after the "
            "upload\n"
            "  missing wait: record an event on stream \"copy\" after the upload, and make stream "
            "\"compute\" wait for it before kernel \"blur\"\n");
}

TEST_CASE_FIXTURE(TwoStreams, "a mistake in a loop is printed once") {
  CHECK(text(find_races(*this)) == "no races\n");
  for (std::uint64_t i = 0; i < 5; ++i) {
    add({.kind = Kind::download, .lane = copy, .accesses = {writing(i, 1)}});
    add({.kind = Kind::host_access, .name = "sum", .accesses = {reading(i, 1)}});
  }
  const auto report = text(find_races(*this));
  CHECK(report.find("error") == report.rfind("error"));
  CHECK(report.ends_with("synchronise with it before host access \"sum\"\n  and 4 more like it\n"));
}

TEST_CASE("every race is real, and the first unordered conflict is always found") {
  int clean = 0;
  for (unsigned seed = 0; seed < 1000; ++seed) {
    const Trace trace = test::random_trace(seed, 30);
    const HappensBefore ordered(trace);
    std::set<std::pair<OperationId, OperationId>> real;
    for (OperationId later = 0; later < trace.operations.size(); ++later) {
      for (OperationId earlier = 0; earlier < later; ++earlier) {
        const auto a = trace.operations[earlier].accesses[0];
        const auto b = trace.operations[later].accesses[0];
        const bool shared =
            std::max(a.address, b.address) < std::min(a.address + a.bytes, b.address + b.bytes);
        if (shared && (a.writes || b.writes) && !ordered(earlier, later)) {
          real.emplace(later, earlier);
        }
      }
    }
    const auto races = find_races(trace);
    REQUIRE(races.empty() == real.empty());
    clean += real.empty();
    if (!real.empty()) CHECK(races[0].later.id == real.begin()->first);
    for (const Race& race : races) CHECK(real.contains({race.later.id, race.earlier.id}));
  }
  CHECK(clean > 0);
}

TEST_CASE_FIXTURE(TwoStreams, "one missing wait is found among 200,000 operations") {
  const auto pool = lane("workers", Lane::Kind::workers);
  const auto table = add({.lane = compute, .accesses = {writing(100, 8)}});
  OperationId kernel = table;
  for (std::uint64_t chunk = 0; chunk < 50'000; ++chunk) {
    const auto fill =
        add({.kind = Kind::staging, .lane = pool, .accesses = {writing(0, 8)}, .after = {kernel}});
    const auto upload =
        add({.lane = copy, .accesses = {reading(0, 8), writing(8, 8)}, .after = {fill}});
    if (chunk != 49'999) wait(compute, upload);
    kernel = add({.lane = compute, .chunk = chunk, .accesses = {reading(8, 8), reading(100, 8)}});
  }
  const auto races = find_races(*this);
  REQUIRE(races.size() == 1);
  CHECK(races[0].later.chunk == 49'999);
}

TEST_CASE_FIXTURE(TwoStreams, "100,000 unordered readers can be joined") {
  const auto pool = lane("workers", Lane::Kind::workers);
  Operation join{.kind = Kind::host_wait};
  for (int i = 0; i < 100'000; ++i) {
    join.after.push_back(add({.kind = Kind::host_task, .lane = pool, .accesses = {reading(0, 8)}}));
  }
  join.after.pop_back();
  add(join);
  for (int i = 0; i < 100'000; ++i) add({.lane = compute, .accesses = {writing(0, 8)}});
  CHECK(find_races(*this).size() == 1);
}

TEST_CASE("an access that would pass the last address ends there") {
  constexpr std::uint64_t last = UINT64_MAX;
  const auto races = [](TracedAccess first, TracedAccess second) {
    TwoStreams trace;
    trace.add({.lane = trace.copy, .accesses = {first}});
    trace.add({.lane = trace.compute, .accesses = {second}});
    return find_races(trace);
  };
  const auto shared = [&](TracedAccess first, TracedAccess second) {
    const Race race = races(first, second).at(0);
    return std::pair(race.offset, race.bytes);
  };
  using Bytes = std::pair<std::uint64_t, std::uint64_t>;
  CHECK(shared({last - 7, 8, true}, {last - 3, 4}) == Bytes(last - 3, 4));
  CHECK(shared({last - 7, 100, true}, {last, 1}) == Bytes(last, 1));
  CHECK(shared({16, last}, {100, last, true}) == Bytes(100, last - 99));
  CHECK(races({last - 7, 100, true}, {0, 200, true}).empty());
  // An access that starts before the buffer which it names is placed by its address.
  CHECK(shared({8, 8, true}, {0, base + 8, false, 0}) == Bytes(8, 8));
  test::check_error([&] { races({0, 8, true}, {0, 8, false, 7}); }, {"buffer 7", "has 1"});
  CHECK(text(Race{.buffer = "slot", .offset = 8, .bytes = last}).find("all from byte 8") !=
        std::string::npos);
}
