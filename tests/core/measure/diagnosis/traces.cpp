// Traces that are written by hand, for what a program on the cpu backend cannot show.
#include <array>
#include <random>

#include "planted.hpp"
#include "support/chunked_trace.hpp"
#include "support/random_trace.hpp"

using namespace sluice;
using Kind = Operation::Kind;
using test::ChunkedJob;
using test::text;

namespace {

const Profile h200 = Profile::named("h200");

/// As a GPU would record the run: on a link that is not quite the profile's, with kernels of uneven
/// length, a start that includes the queueing for an engine, and clocks that disagree a little.
Trace as_measured(Trace trace, Profile actual, unsigned seed) {
  std::mt19937 random(seed);
  const auto around = [&](double spread) {
    return spread * (static_cast<double>(random() % 2001) / 1000 - 1);
  };
  actual.duplex_upload_gb_s.value *= 1 + around(0.1);
  actual.duplex_download_gb_s.value *= 1 + around(0.1);
  for (Operation& operation : trace.operations) operation.cost.ms *= 1 + around(0.1);
  trace = simulate(trace, actual);
  std::vector<double> free_ms(trace.lanes.size());
  for (Operation& operation : trace.operations) {
    if (operation.lane == 0) continue;
    operation.time.start = std::max(free_ms[operation.lane], operation.call.start) + around(0.003);
    operation.time.end += around(0.002);
    free_ms[operation.lane] = operation.time.end;
  }
  trace.times = Trace::Times::measured;
  return trace;
}

}  // namespace

TEST_CASE("a synchronous run is its own critical path, and its engines add up to it") {
  const Trace timed = simulate(ChunkedJob{.kernel_ms = 20, .chunks = 1}.trace(), h200);
  const Diagnosis diagnosis = diagnose(timed, h200);
  CHECK(diagnosis.critical_path == std::vector<OperationId>{0, 1, 2, 3});
  REQUIRE(diagnosis.engines.size() == 3);
  CHECK(diagnosis.engines[0].busy_ms == doctest::Approx(1_GiB / 55e6).epsilon(0.001));
  CHECK(diagnosis.engines[1].busy_ms == doctest::Approx(20).epsilon(0.001));
  CHECK(diagnosis.floor_ms == doctest::Approx(1_GiB / 47e6));
  CHECK(diagnose(timed, h200, 30).floor_ms == 30);
  CHECK(diagnose(timed, h200, 100).findings.empty());
  CHECK(
      text(diagnosis).starts_with("59.1 ms simulated, 2.59x the floor of 22.8 ms\n"
                                  "busy: upload 33%, compute 34%, download 33%\n"
                                  "1. chunks too large, "));
}

TEST_CASE("noise neither hides a cause nor raises an alarm") {
  for (unsigned seed = 0; seed < 20; ++seed) {
    const auto findings = [&](ChunkedJob job) {
      job.kernel_ms = 22;
      const Diagnosis diagnosis = diagnose(as_measured(job.trace(), h200, seed), h200);
      CHECK_FALSE(diagnosis.simulated);
      return diagnosis.findings;
    };
    CHECK(findings({.chunks = 128}).empty());
    CHECK(findings({.chunks = 4}).at(0).cause == Cause::chunks_too_large);
    CHECK(findings({.streams = 2}).at(0).cause == Cause::too_few_slots);
    CHECK(findings({.memory = Memory::pageable}).at(0).cause == Cause::pageable_copies);
    if (seed < 2) CHECK(findings({.chunks = 8192}).at(0).cause == Cause::chunks_too_small);
  }
}

TEST_CASE("a stage that synchronises inside its call is named") {
  const Trace tuned = ChunkedJob{.kernel_ms = 22}.trace();
  Trace waiting = tuned;
  waiting.operations.clear();
  for (const Operation& operation : tuned.operations) {
    waiting.operations.push_back(operation);
    if (operation.kind == Kind::kernel) waiting.operations.push_back({.kind = Kind::device_wait});
  }
  Trace timed = simulate(waiting, h200);
  auto& operations = timed.operations;
  for (std::size_t id = 0; id < operations.size(); ++id) {
    if (operations[id].kind == Kind::kernel) operations[id].call.end = operations[id + 1].time.end;
  }
  std::erase_if(operations, [](const Operation& operation) { return operation.lane == 0; });

  const Diagnosis diagnosis = diagnose(timed, h200);
  INFO(text(diagnosis));
  const Finding first = diagnosis.findings.at(0);
  CHECK(first.cause == Cause::blocked_host);
  CHECK(first.text.find("\"work\"") != std::string::npos);
  const double gain_ms = diagnosis.total_ms - extent(simulate(tuned, h200)).length();
  CHECK(first.gain_ms == doctest::Approx(gain_ms).epsilon(0.1));
}

TEST_CASE("where one engine dominates, it says that overlap cannot help") {
  const auto diagnosis = [](const ChunkedJob& job, const Profile& profile) {
    return diagnose(simulate(job.trace(), profile), profile);
  };
  CHECK(diagnosis({.kernel_ms = 400}, h200).dominant_engine == "compute");
  CHECK(diagnosis({.kernel_ms = 1, .down = 64}, h200).dominant_engine == "upload");
  CHECK(diagnosis({.up = 64, .kernel_ms = 1}, h200).dominant_engine == "download");
  CHECK(diagnosis({.kernel_ms = 1}, Profile::named("one-engine")).dominant_engine == "copy");
  CHECK_FALSE(diagnosis({.kernel_ms = 20}, h200).dominant_engine);
  CHECK(text(diagnosis({.kernel_ms = 400}, h200)).find("overlap cannot help") != std::string::npos);
}

TEST_CASE("on any trace, the causes add up to the time over the floor") {
  for (unsigned seed = 0; seed < 200; ++seed) {
    Trace trace = test::random_trace(seed, seed % 50);
    for (std::size_t id = 0; id < trace.operations.size(); ++id) {
      Operation& operation = trace.operations[id];
      operation.bytes = id * 1_MiB;
      if (operation.kind != Kind::kernel) continue;
      operation.kind = std::array{Kind::kernel, Kind::upload, Kind::download, Kind::wait}[id % 4];
    }
    const Profile profile = Profile::named(seed % 3 == 0 ? "single-queue" : "h200");
    const Diagnosis diagnosis = diagnose(simulate(trace, profile), profile);
    double sum = diagnosis.floor_ms + diagnosis.other_ms;
    for (const Finding& finding : diagnosis.findings) sum += finding.cost_ms;
    CHECK(sum == doctest::Approx(diagnosis.total_ms));
    CHECK(text(diagnosis).find("nan") == std::string::npos);
  }
}

TEST_CASE("a trace with no times and a floor that is no time are refused") {
  test::check_error([] { diagnose({}, h200); }, {"no times", "simulate"});
  test::check_error([] { diagnose(simulate({}, h200), h200, -1); }, {"floor is -1"});
}
