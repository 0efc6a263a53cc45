// Amending, simulating and drawing traces. Later changes may add to this file, and never edit it.

#include <doctest/doctest.h>

#include <sstream>

#include <sluice/sluice.hpp>

namespace {

/// Kernels of 10 ms and then of 2 ms, on two streams, which write the same bytes.
sluice::Trace two_unordered_kernels() {
  using namespace sluice;
  const TracedAccess written{.address = 4096, .bytes = 16, .writes = true};
  Trace trace;
  trace.lanes.push_back({.kind = Lane::Kind::non_blocking_stream, .name = "first"});
  trace.lanes.push_back({.kind = Lane::Kind::non_blocking_stream, .name = "second"});
  trace.operations = {{.lane = 1, .name = "long", .cost = {.ms = 10}, .accesses = {written}},
                      {.lane = 2, .name = "short", .cost = {.ms = 2}, .accesses = {written}}};
  return trace;
}

}  // namespace

TEST_CASE("released: a recording amends each operation") {
  using namespace sluice;
  const Device device;
  std::vector<std::string> seen;
  Recording recording(device, {.amend = [&](Operation& operation) {
                        seen.push_back(operation.name);
                        operation.site = "mine.cu:" + std::to_string(seen.size());
                      }});
  host_access(device, "fill", {});
  host_access(device, "check", {});
  const Trace trace = recording.finish();
  CHECK(seen == std::vector<std::string>{"fill", "check"});
  REQUIRE(trace.operations.size() == 2);
  CHECK(site_of(trace.operations[0]) == "mine.cu:1");
  CHECK(site_of(trace.operations[1]) == "mine.cu:2");
}

TEST_CASE("released: a simulated kernel of a lower priority number goes first") {
  using namespace sluice;
  Trace trace = two_unordered_kernels();
  const auto end_of = [&](OperationId id) {
    return simulate(trace, Profile::load("h200")).operations.at(id).time.end;
  };
  const auto about = [](double ms) { return doctest::Approx(ms).epsilon(0.02); };
  CHECK(trace.operations[1].priority == 0);
  CHECK(end_of(0) == about(10));
  CHECK(end_of(1) == about(12));
  trace.operations[1].priority = -1;
  CHECK(end_of(0) == about(12));
  CHECK(end_of(1) == about(2));
}

TEST_CASE("released: a timeline marks the races that it is given") {
  using namespace sluice;
  const Trace trace = simulate(two_unordered_kernels(), Profile::load("h200"));
  const TimelineOptions marked{.races = find_races(trace)};
  REQUIRE(marked.races.size() == 1);
  const auto rows_with_a_mark = [&](const TimelineOptions& options) {
    std::stringstream text;
    text << Timeline{trace, options};
    std::vector<std::string> rows;
    for (std::string line; std::getline(text, line);) {
      if (line.find('!', line.find('|')) != std::string::npos)
        rows.push_back(line.substr(0, line.find(' ')));
    }
    return rows;
  };
  CHECK(rows_with_a_mark(marked) == std::vector<std::string>{"second"});
  CHECK(rows_with_a_mark({}).empty());

  const auto has_frames = [&](const TimelineOptions& options) {
    std::ostringstream svg;
    write_svg(svg, Timeline{trace, options});
    return svg.str().find("races with another") != std::string::npos;
  };
  CHECK((has_frames(marked) && !has_frames({})));
}

TEST_CASE("released: a node of a CUDA Graph costs what its profile says") {
  using namespace sluice;
  Trace trace = two_unordered_kernels();
  trace.operations[0].in_cuda_graph = true;
  const Profile profile{.host_memory_gb_s = {60}, .graph_node_us = {500}};
  CHECK(simulate(trace, profile).operations[0].call.length() == doctest::Approx(0.5));
}

TEST_CASE("released: a copy is delayed while the other direction is busy") {
  using namespace sluice;
  Trace trace = two_unordered_kernels();
  trace.operations[0].kind = Operation::Kind::upload;
  trace.operations[1].kind = Operation::Kind::download;
  trace.operations[0].bytes = 1 << 20;
  const auto download_ms = [&](const Profile& profile) {
    return simulate(trace, profile).operations[1].time.length();
  };
  CHECK(download_ms({.duplex_delay_us = {500}}) == doctest::Approx(download_ms({}) + 0.5));
}

TEST_CASE("released: a packed upload is delayed by its widening") {
  using namespace sluice;
  Trace trace = two_unordered_kernels();
  trace.operations[0].kind = Operation::Kind::upload;
  trace.operations[0].unpacked_bytes = 1 << 20;
  const auto upload_ms = [&](const Profile& profile) {
    return simulate(trace, profile).operations[0].time.length();
  };
  CHECK(upload_ms({.widen_delay_us = {500}}) == doctest::Approx(upload_ms({}) + 0.5));
}
