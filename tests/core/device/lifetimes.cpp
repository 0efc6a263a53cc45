// What is made during a recording may get the address and the name of something that is gone.

#include <doctest/doctest.h>

#include <sstream>

#include <sluice/device/buffer.hpp>
#include <sluice/device/recording.hpp>
#include <sluice/device/stream.hpp>
#include <sluice/report/races.hpp>

#include "support/backends.hpp"

namespace sluice::test {
namespace {

struct RecordedCopies {
  Device device{{.backend = backend()}};
  Buffer<int> host{device, 64, {.memory = Memory::pinned, .name = "host"}};
  Buffer<int> first{device, 64, {.name = "first"}};
  Buffer<int> second{device, 64, {.name = "second"}};
  Recording recording{device};
};

}  // namespace

TEST_CASE_FIXTURE(RecordedCopies, "a new stream is not ordered after a destroyed one of its name") {
  Stream(device).copy(first, host);
  Stream(device).copy(second, first);
  const Trace trace = recording.finish();
  CHECK(trace.lanes.size() == 3);
  const std::vector<Race> races = find_races(trace);
  REQUIRE(races.size() == 1);
  CHECK(races[0].buffer == "first");
  std::ostringstream report;
  report << races;
  CHECK(report.str().find("make the second stream \"stream\" wait") != std::string::npos);
}

TEST_CASE_FIXTURE(RecordedCopies, "waiting for a new stream is no wait for a destroyed one") {
  Stream(device).copy(host, first);
  Stream(device).synchronize();
  host_access(device, "use", {reads(host)});
  CHECK(find_races(recording.finish()).size() == 1);
}

TEST_CASE_FIXTURE(RecordedCopies, "an event outlasts its stream, and a new event orders nothing") {
  Event event(device);
  {
    const Stream stream(device);
    stream.copy(first, host);
    stream.record(event);
  }
  std::size_t expected = 0;
  SUBCASE("the same event") {}
  SUBCASE("a new event") {
    {
      const Event destroyed = std::move(event);
    }
    event = Event(device);
    expected = 1;
  }
  const Stream stream(device);
  stream.wait(event);
  stream.copy(second, first);
  CHECK(find_races(recording.finish()).size() == expected);
}

TEST_CASE_FIXTURE(RecordedCopies, "a moved stream keeps its lane, and so does the default one") {
  Stream stream(device);
  stream.copy(first, host);
  const Stream moved = std::move(stream);
  moved.copy(second, first);
  moved.synchronize();
  Stream::default_stream(device).copy(first, second);
  Stream::default_stream(device).copy(host, first);
  const Trace trace = recording.finish();
  CHECK(trace.lanes.size() == 3);
  CHECK(find_races(trace).empty());
}

TEST_CASE_FIXTURE(RecordedCopies, "a new buffer takes no race and no name from a released one") {
  const Stream one(device);
  const Stream other(device);
  {
    const Buffer<int> released(device, 64, {.name = "released"});
    one.copy(released, host);
  }
  const Buffer<int> fresh(device, 64, {.name = "fresh"});
  other.copy(fresh, host);
  one.copy(first, fresh);
  const std::vector<Race> races = find_races(recording.finish());
  REQUIRE(races.size() == 1);
  CHECK(races[0].buffer == "fresh");
}

TEST_CASE_FIXTURE(RecordedCopies, "other memory in a released buffer's place has no name") {
  const Access place = reads(host);
  host_access(device, "before", {place});
  host = {};
  host_access(device, "after", {place});
  const Trace trace = recording.finish();
  CHECK(trace.operations.front().accesses.at(0).buffer.has_value());
  CHECK(!trace.operations.back().accesses.at(0).buffer.has_value());
}

}  // namespace sluice::test
