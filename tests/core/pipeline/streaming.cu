// Files, live feeds and sinks.

#include <malloc.h>

#include <atomic>
#include <filesystem>
#include <semaphore>
#include <thread>

#include <sluice/graph/files.hpp>

#include "core/pipeline/common.hpp"

using namespace sluice;
using namespace sluice::test;

namespace {

// A sanitizer has its own heap, which mallinfo does not see.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool sanitized = true;
#else
constexpr bool sanitized = false;
#endif

std::uint64_t heap_bytes() {
  const auto heap = ::mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

}  // namespace

TEST_CASE("a file can be its own output, which appears only when it is complete") {
  const TempFolder folder;
  const std::string before = as_text(series(5000));
  write_text(folder / "data", before);
  Pipeline job;
  job.output(job.map("twice", Twice{}, job.input<int>(read_file(folder / "data"))),
             write_file(folder / "data"));
  Plan plan = make_runtime(1).prepare(job, {.chunk = 300});

  const auto fail_late = [](const Progress& now) {
    if (now.items > 4000) throw Error("enough");
  };
  check_error<Error>([&] { plan.run({.progress = fail_late}); }, {"enough"});
  CHECK(read_text(folder / "data") == before);
  CHECK(folder.size() == 1);

  plan.run();
  CHECK(read_text(folder / "data") == as_text(series(5000, 0, 2)));
  CHECK(folder.size() == 1);

  std::filesystem::resize_file(folder / "data", 100);
  check_error([&] { plan.run(); }, {"shrank to 100 bytes"});
}

TEST_CASE("ten times the file takes no more memory" * doctest::skip(sanitized)) {
  const auto peak_for = [](std::uint64_t bytes) {
    const TempFolder folder;
    write_text(folder / "in", "");
    std::filesystem::resize_file(folder / "in", bytes);
    Runtime runtime = make_runtime();
    Pipeline job;
    job.output(job.map("twice", Twice{}, job.input<int>(read_file(folder / "in"))),
               write_file(folder / "out"));
    const std::uint64_t before = heap_bytes();
    std::uint64_t heap = before;
    runtime.run(job, {.device_memory = 256_KiB, .pinned_memory = 256_KiB},
                {.progress = [&](const Progress&) { heap = std::max(heap, heap_bytes()); }});
    CHECK(std::filesystem::file_size(folder / "out") == bytes);
    CHECK(runtime.device().memory_use(Memory::device).peak_bytes <= 256_KiB);
    CHECK(runtime.device().memory_use(Memory::pinned).peak_bytes <= 256_KiB);
    return heap - before;
  };
  const std::uint64_t small = peak_for(4_MiB);
  CHECK(peak_for(40_MiB) <= small + 128_KiB);
}

// Slow, so it is a test of its own: run it with --no-skip.
TEST_CASE("a live feed of a million chunks does not grow" * doctest::test_suite("cpu") *
          doctest::skip()) {
  constexpr std::uint64_t chunks = 1'000'000;
  std::uint64_t early = 0;
  std::uint64_t late = 0;
  std::int64_t total = 0;
  Pipeline job;
  job.output(job.reduce("sum", std::int64_t{0}, std::plus<>{}, count_up(job, chunks)), total);
  const auto watch = [&](const Progress& now) {
    if (now.items == 1000) early = heap_bytes();
    if (now.items == chunks - 1000) late = heap_bytes();
  };
  CHECK(make_runtime().run(job, {.chunk = 1}, {.progress = watch}).chunks == chunks);
  CHECK(total == chunks * (chunks - 1) / 2);
  CHECK(early != 0);
  CHECK(late <= early + 64_KiB);
}

TEST_CASE("a slow sink slows its source, and loses nothing") {
  constexpr std::uint64_t depth = 3;
  std::atomic<std::uint64_t> written = 0;
  std::uint64_t most_ahead = 0;
  Ints out;
  Pipeline job;
  const auto numbers = job.channel<int>();
  job.source("counter", writes(numbers), [&](Chunk& chunk, Rows<int> to) {
    most_ahead = std::max(most_ahead, chunk.index() - written);
    return Counter{500}(chunk, to);
  });
  job.sink("slow", reads(job.map("twice", Twice{}, numbers)), [&](Chunk&, auto from) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    out.insert(out.end(), from.begin(), from.end());
    ++written;
  });
  make_runtime(1).run(job, {.chunk = 5, .depth = depth});
  CHECK(out == series(500, 0, 2));
  CHECK(most_ahead <= 2 * depth);
}

TEST_CASE("a short batch reaches the sink while its source waits for more") {
  for (const Schedule& schedule : every_schedule(100)) {
    INFO(schedule);
    std::counting_semaphore<> answered(1);
    Ints out;
    Pipeline job;
    const auto questions = job.channel<int>();
    job.source("ask", writes(questions), [&](Chunk& chunk, auto to) {
      if (!answered.try_acquire_for(std::chrono::seconds(20))) throw Error("no answer came");
      to[0] = static_cast<int>(chunk.first());
      return chunk.first() < 6 ? 1 : 0;
    });
    job.sink("answer", reads(job.map("twice", Twice{}, questions)), [&](Chunk&, auto from) {
      out.push_back(from[0]);
      answered.release();
    });
    make_runtime().run(job, schedule);
    CHECK(out == series(6, 0, 2));
  }
}

TEST_CASE(
    "sources and sinks are opened for each run, and a sink is finished after its last chunk") {
  struct Log {
    std::string& text;
    void operator()(Chunk& chunk, Rows<const int>) { text += std::to_string(chunk.index()); }
    void finish() { text += '.'; }
  };
  std::string text;
  Pipeline job;
  const auto numbers = job.channel<int>();
  job.source("counter", writes(numbers), [&] { return text += '(', Counter{5}; });
  job.sink("log", reads(numbers), Log{text});
  Plan plan = make_runtime().prepare(job, {.chunk = 2});
  plan.run();
  plan.run();
  CHECK(text == "(012.(012.");
}

TEST_CASE("a source of another length than the job's is an error") {
  const Ints in = series(10);
  Runtime runtime = make_runtime();
  const auto run = [&](std::uint64_t first, std::uint64_t second) {
    Pipeline job;
    if (first == 0) job.input(in);
    if (first != 0) count_up(job, first);
    count_up(job, second);
    runtime.run(job, {.chunk = 5});
  };
  check_error([&] { run(0, 7); }, {"\"counter\"", "ended after 7 items", "10"});
  check_error([&] { run(0, 11); }, {"\"counter\"", "more than the 10 items"});
  check_error([&] { run(10, 7); }, {"\"counter\"", "ended after 7 items"});
  check_error([&] { run(10, 11); }, {"\"counter\"", "more than the 10 items"});
}

TEST_CASE("a feed that outruns its output is stopped, and nothing past the output is touched") {
  Ints out(12, -1);
  Pipeline job;
  job.output(count_up(job), std::span(out).first(10));
  check_error([&] { make_runtime().run(job, {.chunk = 4}); }, {"room for 10", "at least 12"});
  CHECK(out[10] == -1);
}

TEST_CASE("no sink is finished if an output turns out too small") {
  struct Commit {
    bool& finished;
    void operator()(Chunk&, Rows<const int>) const {}
    void finish() const { finished = true; }
  };
  const Ints in(4, 1);
  Ints out(3);
  bool finished = false;
  Pipeline job;
  const auto ones = job.input(in);
  const auto repeated = job.ragged<int>();
  job.for_each("repeat", reads(ones), writes(repeated), Repeat{});
  job.output(repeated, out);
  job.sink("commit", reads(ones), Commit{finished});
  check_error([&] { make_runtime().run(job); }, {"room for 3 values, but needs 4"});
  CHECK_FALSE(finished);
}
