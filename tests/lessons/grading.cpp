#include <doctest/doctest.h>

#include <algorithm>
#include <sstream>

#include <sluice/error.hpp>

#include "course_files.hpp"

using namespace course;
using Hazard = sluice::Race::Hazard;
using Kind = sluice::Operation::Kind;

namespace {

std::string text(const Grade& grade) {
  std::ostringstream out;
  out << grade;
  return out.str();
}

/// The checks that failed, as "result races".
std::string failed(const Grade& grade) {
  std::string names;
  for (const Check& check : grade.checks) {
    if (!check.passed) names += (names.empty() ? "" : " ") + check.name;
  }
  return names;
}

Grade starter(int number) { return grade(number, test::starters().at(number)); }

bool blames(const Grade& grade, sluice::Cause cause) {
  return std::ranges::count(grade.findings, cause, &sluice::Finding::cause) == 1;
}

void issue(const Job& job, const sluice::Stream& stream, const Arrays& chunk) {
  stream.copy(chunk.d_in, chunk.h_in);
  stream.launch(job.kernel(chunk.d_out, chunk.d_in));
  stream.copy(chunk.h_out, chunk.d_out);
}

/// One stream for each engine, and a fresh event for each edge, issued a stage at a time.
void event_per_edge(Job& job) {
  constexpr unsigned chunks = 10;
  const auto streams = make_streams(job.device, 3);
  std::vector<sluice::Event> events;
  events.reserve(2 * chunks);
  for (unsigned i = 0; i < chunks; ++i) {
    streams[0].copy(job.chunk(i, chunks).d_in, job.chunk(i, chunks).h_in);
    streams[0].record(events.emplace_back(job.device));
  }
  for (unsigned i = 0; i < chunks; ++i) {
    const Arrays chunk = job.chunk(i, chunks);
    streams[1].wait(events[i]);
    streams[1].launch(job.kernel(chunk.d_out, chunk.d_in));
    streams[1].record(events.emplace_back(job.device));
    streams[2].wait(events.back());
    streams[2].copy(chunk.h_out, chunk.d_out);
  }
  streams[2].synchronize();
}

/// Chunks of a fixed size, from the back, each on a stream of its own.
void backwards(Job& job) {
  std::vector<sluice::Stream> streams;
  for (std::size_t end = job.size(); end > 0;) {
    const std::size_t items = std::min<std::size_t>(end, 1'100'000);
    end -= items;
    const auto part = [&](Values all) { return all.subspan(end, items); };
    issue(job, streams.emplace_back(job.device),
          {part(job.h_in), part(job.d_in), part(job.d_out), part(job.h_out)});
  }
  for (const auto& stream : streams) stream.synchronize();
}

/// Three buffers, and a wait for the slot's whole stream in place of an event.
void three_buffers(Job& job) {
  constexpr unsigned chunks = 12;
  const std::size_t room = job.size() / chunks + 1;
  const sluice::Buffer<Value> staging(job.device, 3 * room, {.memory = sluice::Memory::pinned});
  const auto streams = make_streams(job.device, 3);
  for (unsigned i = 0; i < chunks; ++i) {
    const std::size_t slot = i % 3;
    Arrays chunk = job.chunk(i, chunks);
    const Values staged = staging.span(slot * room, chunk.h_in.size());
    streams[slot].synchronize();
    job.host_copy(staged, chunk.h_in);
    chunk.h_in = staged;
    issue(job, streams[slot], chunk);
  }
}

}  // namespace

TEST_CASE("starter 3 launches a kernel on another stream than its upload") {
  const Grade grade = starter(3);
  CHECK(failed(grade) == "result races");
  REQUIRE(!grade.races.empty());
  CHECK(grade.races[0].hazard == Hazard::read_after_write);
  CHECK(grade.races[0].buffer == "d_in");
  CHECK(text(grade).find("exercises/03_streams.cpp:") != std::string::npos);
}

TEST_CASE("starters 4, 5, 8 and 9 are right but slow, each for its lesson's cause") {
  using enum sluice::Cause;
  for (const auto& [number, cause] : {std::pair{4, chunks_too_large}, std::pair{5, issue_order},
                                      std::pair{8, blocked_host}, std::pair{9, chunks_too_small}}) {
    const Grade grade = starter(number);
    INFO(text(grade));
    CHECK(failed(grade) == "overlap");
    CHECK(blames(grade, cause));
  }
}

TEST_CASE("starter 6 waits too early for one edge and not at all for the other") {
  const Grade grade = starter(6);
  CHECK(failed(grade) == "result races");
  REQUIRE(grade.races.size() >= 2);
  CHECK(grade.races[0].buffer == "d_in");
  CHECK(grade.races[0].early_wait.has_value());
  CHECK(grade.races[1].buffer == "d_out");
  CHECK(!grade.races[1].early_wait.has_value());
}

TEST_CASE("starter 7 overwrites a pinned buffer that an upload still reads") {
  const Grade grade = starter(7);
  CHECK(failed(grade) == "result races");
  REQUIRE(!grade.races.empty());
  CHECK(grade.races[0].hazard == Hazard::write_after_read);
  CHECK(grade.races[0].buffer == "staging");
  CHECK(grade.races[0].earlier.kind == Kind::upload);
  CHECK(grade.races[0].later.kind == Kind::host_access);
}

TEST_CASE("starter 10 is wrong on both sides of each of its seven seams") {
  const Grade grade = starter(10);
  CHECK(failed(grade) == "result");
  CHECK(grade.checks[0].detail.find(
            "14 of 8388608 values are wrong, the first at h_out[1048575]") != std::string::npos);
}

TEST_CASE("every solution passes") {
  for (const auto& [number, solution] : test::solutions()) {
    const Grade result = grade(number, solution);
    CHECK_MESSAGE(result.passed(), text(result));
  }
}

TEST_CASE("so do solutions that are written differently") {
  for (const auto& [number, solution] :
       test::Solutions{{4, backwards}, {6, event_per_edge}, {7, three_buffers}}) {
    const Grade result = grade(number, solution);
    CHECK_MESSAGE(result.passed(), text(result));
  }
}

TEST_CASE("a device-wide wait after every call is right, and does not pass") {
  for (const auto& [number, solution] : test::waiting_solutions()) {
    const Grade result = grade(number, solution);
    CHECK_MESSAGE(failed(result) == "overlap", text(result));
  }
}

TEST_CASE("removing the work does not pass") {
  for (int number = 3; number <= 10; ++number) {
    CHECK(failed(grade(number, [](Job&) {})).starts_with("result work"));
  }
  const auto on_the_host = [](Job& job) {
    job.kernel(job.h_out, job.h_in).on_cpu();
    sluice::Stream(job.device).copy(job.d_in.first(1), job.h_in.first(1));
    job.device.synchronize();
  };
  CHECK(failed(grade(4, on_the_host)) == "work");
}

TEST_CASE("the answer to exercise 4 does not do for 5, 6 or 7") {
  const Solution chunks = test::solutions().at(4);
  CHECK(failed(grade(5, chunks)) == "overlap");
  CHECK(failed(grade(6, chunks)) == "rule");
  CHECK(failed(grade(7, chunks)).starts_with("rule"));
}

TEST_CASE("returning before the downloads have ended is a race") {
  const Grade result = grade(3, [](Job& job) {
    const auto streams = make_streams(job.device, 2);
    issue(job, streams[0], job.chunk(0, 2));
    issue(job, streams[1], job.chunk(1, 2));
  });
  REQUIRE(!result.races.empty());
  CHECK(result.races[0].buffer == "h_out");
  CHECK(!result.passed());
}

TEST_CASE("a new stream for each call, with no event, does not pass") {
  const Grade result = grade(4, [](Job& job) {
    for (unsigned i = 0; i < 8; ++i) {
      const Arrays chunk = job.chunk(i, 8);
      sluice::Stream(job.device).copy(chunk.d_in, chunk.h_in);
      sluice::Stream(job.device).launch(job.kernel(chunk.d_out, chunk.d_in));
      sluice::Stream(job.device).copy(chunk.h_out, chunk.d_out);
    }
    job.device.synchronize();
  });
  CHECK(result.races.size() == 16);
  CHECK(!result.passed());
}

TEST_CASE("a grade repeats exactly") { CHECK(text(starter(6)) == text(starter(6))); }

TEST_CASE("an exception fails the exercise with its message") {
  const Grade result = grade(4, [](Job& job) { job.chunk(8, 8); });
  CHECK(failed(result) == "result");
  CHECK(text(result).find("there is no chunk 8 of 8") != std::string::npos);
  CHECK_THROWS_AS(grade(2, backwards), sluice::InputError);
}
