// Loops, temporary files, sources and sinks on the host. Later changes may add to this file, and
// never edit it.

#include <atomic>
#include <numeric>
#include <tuple>

#include <sluice/sluice.hpp>

#include "support/checks.hpp"

namespace {

/// Shows its text only in the last step.
struct Draft final : sluice::DeferringWriter {
  explicit Draft(std::string& to) : shown(to) {}

  void write(std::uint64_t /*offset*/, std::span<const std::byte> from) override {
    for (const std::byte one : from) text += static_cast<char>(one);
  }
  Commit finish_deferred(std::uint64_t bytes) override {
    return [this, bytes] { shown = text.substr(0, bytes); };
  }

  std::string& shown;
  std::string text;
};

/// Only `count` is listed, so `call` may differ between runs.
struct Counted {
  std::uint64_t count;
  double call;
};

auto sluice_members(const Counted& value) { return std::tie(value.count); }

}  // namespace

TEST_CASE("released: loops on the host") {
  using namespace sluice;
  std::vector<std::uint64_t> values(100);
  parallel_for(values.size(), [&](std::uint64_t i) { values[i] = i; });
  CHECK(std::accumulate(values.begin(), values.end(), std::uint64_t{0}) == 4950);

  std::atomic<std::uint64_t> ends = 0;
  parallel_ranges(10, 4, [&](std::uint64_t, std::uint64_t end) { ends += end; });
  CHECK((ends == 4 + 8 + 10 && usable_cores() >= 1));

  std::stop_source stop;
  std::uint64_t done = 0;
  const auto work = [&](std::uint64_t first, std::uint64_t end) { done += end - first; };
  stoppable_ranges(100, stop.get_token(), work);
  stop.request_stop();
  CHECK_THROWS_AS(stoppable_ranges(100, stop.get_token(), work), Cancelled);
  CHECK(done == 100);
}

TEST_CASE("released: a temporary file") {
  using namespace sluice;
  const test::TempFolder folder;
  const TemporaryFile file(16, folder.path());
  const std::array written{std::byte{1}, std::byte{2}};
  std::array<std::byte, 1> second{};
  file.write(8, written);
  file.read(9, second);
  CHECK((second[0] == std::byte{2} && folder.size() == 0));
  CHECK_THROWS_AS(TemporaryFile(UINT64_MAX), NoTemporaryFile);
  static_assert(std::derived_from<NoTemporaryFile, Error>);
}

TEST_CASE("released: a source that grows, and a writer with a last step") {
  using namespace sluice;
  const test::TempFolder folder;
  test::write_text(folder / "in", "abcd");
  const Source file = read_file(folder / "in");
  std::array<std::byte, 3> start{};
  CHECK((file.open()->read_up_to(1, start) == 3 && start[0] == std::byte{'b'}));
  CHECK_FALSE(read_ahead(file).seekable);

  std::uint64_t length = 2;
  std::string shown;
  Pipeline job;
  job.output(job.input<char>(Source{.bytes = length,
                                    .open = file.open,
                                    .replayable = true,
                                    .growth = [&](std::uint64_t bytes) { return length - bytes; },
                                    .owner = nullptr}),
             Sink{.open = [&] { return std::make_unique<Draft>(shown); },
                  .seekable = false,
                  .join = {},
                  .identity = "the draft",
                  .is_descriptor = false});
  Runtime runtime;
  Plan plan = runtime.prepare(job);
  plan.run();
  CHECK(shown == "ab");
  length = 4;
  plan.run();
  CHECK(shown == "abcd");
  Draft(shown).finish(0);
  CHECK(shown.empty());

  const Sink sink = write_file(folder / "out");
  const std::unique_ptr<Writer> writer = sink.open();
  const Writer::Commit commit = writer->finish_deferred(0);
  CHECK_FALSE(std::filesystem::exists(folder / "out"));
  commit();
  CHECK(std::filesystem::exists(folder / "out"));
  CHECK((sink.identity == write_file(folder / "./out").identity && !sink.identity.empty()));
  CHECK((write_file("/dev/stderr").is_descriptor && !sink.is_descriptor));
}

TEST_CASE("released: an open-ended reader that ends too soon") {
  struct Empty final : sluice::OpenEndedReader {
    Empty() : OpenEndedReader("the void") {}
    std::uint64_t read_up_to(std::uint64_t, std::span<std::byte>) override { return 0; }
  };
  std::array<std::byte, 1> into{};
  sluice::test::check_error([&] { Empty().read(0, into); }, {"the void"});
}

TEST_CASE("released: float16 in a task graph") {
  using namespace sluice;
  const std::vector<std::uint16_t> bits{0x3c00, 0xc000};
  std::vector<float> values(2);
  Runtime runtime;
  const Buffer<std::uint16_t> narrow(runtime.device(), 2);
  const Buffer<float> wide(runtime.device(), 2);
  TaskGraph graph;
  graph.copy(narrow, bits);
  graph.kernel(widening_kernel(wide.span(), narrow.span()));
  graph.copy(values, wide);
  runtime.run(graph);
  CHECK(values == std::vector{1.0F, -2.0F});
}

TEST_CASE("released: a total whose members are listed") {
  using namespace sluice;
  Counted total{};
  std::atomic<int> calls = 0;
  Pipeline job;
  const auto state = job.resident<Counted>(1);
  job.host_stage("count", reads(job.indices(8)), updates(state),
                 [&](Chunk& chunk, Rows<const std::uint64_t>, std::span<Counted> so_far) {
                   so_far[0].count += chunk.items();
                   so_far[0].call = ++calls;
                 });
  job.output(state, total);
  Runtime runtime({.backend = Backend::cpu});
  CHECK(compare(runtime, job).verified());
}
