#include <sluice/report/perfetto.hpp>

#include <nlohmann/json.hpp>

#include <cmath>
#include <map>
#include <set>

#include "core/report/samples.hpp"
#include "support/checks.hpp"

using namespace sluice;
using namespace sluice::test;
using nlohmann::json;

namespace {

json events_of(const std::vector<LabelledTrace>& traces) {
  return json::parse(written([&](auto& out) { write_perfetto(out, traces); })).at("traceEvents");
}

std::vector<json> where(const json& events, const char* field, const char* value) {
  std::vector<json> found;
  for (const auto& event : events) {
    if (event.at(field) == value) found.push_back(event);
  }
  return found;
}

long long ns(const json& event, const char* field) {
  return std::llround(event.at(field).get<double>() * 1000);
}

/// Each arrow as the two operations whose slices hold its ends.
std::set<std::pair<int, int>> arrows(const json& events) {
  const auto operation_at = [&](const json& end) {
    for (const auto& slice : where(events, "ph", "X")) {
      const auto offset = ns(end, "ts") - ns(slice, "ts");
      if (slice.at("tid") == end.at("tid") && offset >= 0 && offset < ns(slice, "dur")) {
        return slice.at("args").at("operation").get<int>();
      }
    }
    return -1;
  };
  const auto starts = where(events, "ph", "s");
  const auto ends = where(events, "ph", "f");
  REQUIRE(starts.size() == ends.size());
  std::set<std::pair<int, int>> found;
  for (std::size_t i = 0; i < starts.size(); ++i) {
    for (const char* field : {"id", "cat", "name"}) CHECK(starts[i].at(field) == ends[i].at(field));
    CHECK(ns(starts[i], "ts") < ns(ends[i], "ts"));
    found.emplace(operation_at(starts[i]), operation_at(ends[i]));
  }
  return found;
}

}  // namespace

TEST_CASE("slices are in microseconds, and marked as simulated") {
  const auto events =
      json::parse(written([](auto& out) { write_perfetto(out, overlapped(2)); })).at("traceEvents");
  const auto slices = where(events, "ph", "X");
  REQUIRE(slices.size() == 6);
  CHECK(slices[1].at("name") == "image");
  CHECK(slices[1].at("ts") == 1000.0);
  CHECK(slices[1].at("dur") == 1000.0);
  CHECK(slices[1].at("args") == json::parse(R"({"operation": 5, "simulated": true, "chunk": 1,
                                                "bytes": 50331648, "memory": "pinned"})"));
  CHECK(where(events, "name", "process_name").at(0).at("args").at("name") == "simulated for h200");
}

TEST_CASE("arrows join the slices of dependent operations") {
  using Arrows = std::set<std::pair<int, int>>;
  CHECK(arrows(events_of({{"", overlapped(2)}})) == Arrows{{0, 2}, {2, 4}, {5, 7}, {7, 9}});
  CHECK(arrows(events_of({{"", mixed()}})) == Arrows{{0, 3}, {1, 3}, {2, 3}, {5, 6}});
}

TEST_CASE("slices on a track never overlap, though workers and clocks do") {
  Trace jittery = in_turn(1.0 / 3);
  jittery.operations[1].time.start -= 0.001;
  const auto events = events_of({{"workers", mixed()}, {"clocks", jittery}});
  std::map<int, long long> ends;
  for (const auto& slice : where(events, "ph", "X")) {
    auto& end = ends[slice.at("tid").get<int>()];
    CHECK(ns(slice, "ts") >= end);
    end = ns(slice, "ts") + ns(slice, "dur");
  }
  // The host, three workers and two streams; then one stream.
  CHECK(ends.size() == 7);
  CHECK(where(events, "name", "process_name").size() == 2);
}

TEST_CASE("a hostile name comes back from the JSON as it was, but for its invalid byte") {
  std::string expected = hostile;
  expected.replace(expected.find('\xff'), 1, "\ufffd");
  CHECK(where(events_of({{hostile, hostile_trace()}}), "ph", "X").at(0).at("name") == expected);
}

TEST_CASE("a captured trace's slices keep their exact times and their sites") {
  Trace trace = captured_program();
  // A measured neighbour that overlapped by so little would be trimmed, and an instant widened.
  add(trace, {.lane = 1, .name = "early", .time = {5.99, 9}});
  add(trace, {.lane = 3, .name = "instant", .time = {5, 5}});
  add(trace, {.lane = 3, .name = "next", .time = {5, 6}});
  const json events = events_of({{"", trace}});
  const auto slice = [&](const char* name) { return where(events, "name", name).at(0); };
  CHECK(ns(slice("early"), "ts") == 5'990'000);
  CHECK(slice("early").at("tid") != slice("long").at("tid"));
  CHECK(ns(slice("instant"), "dur") == 0);
  CHECK(ns(slice("next"), "ts") == 5'000'000);
  CHECK(slice("long").at("args").at("where") == "blur.cu:41");
  CHECK(slice("short").at("args").at("where") == "operator/(A, B)");
  CHECK(slice("third").at("args").at("where") == "libblur.so+0x12");
}
