// A run with several outputs loses none of them.

#include <sluice/graph/files.hpp>

#include "core/pipeline/common.hpp"

namespace sluice::test {
namespace {

Sink sink_that_finishes_by(std::function<void()> action) {
  struct Finisher final : Writer {
    explicit Finisher(std::function<void()> f) : action(std::move(f)) {}
    void write(std::uint64_t, std::span<const std::byte>) override {}
    void finish(std::uint64_t) override { action(); }

    std::function<void()> action;
  };
  return {.name = "finisher", .open = [=] { return std::make_unique<Finisher>(action); }};
}

struct TwoOutputs {
  TwoOutputs() { write_text(first, "old"); }

  /// Each copies `text` to all the sinks.
  void run_pipeline(const std::vector<Sink>& sinks, const RunOptions& options) {
    Pipeline job;
    const auto letters = job.input(text);
    for (const Sink& sink : sinks) job.output(letters, sink);
    runtime.run(job, {}, options);
  }

  void run_graph(const std::vector<Sink>& sinks, const RunOptions& options) {
    TaskGraph graph;
    for (const Sink& sink : sinks) graph.download(graph.sink(sink), {.bytes = text.size()}, text);
    runtime.run(graph, {}, options);
  }

  void run(bool as_graph, const std::vector<Sink>& sinks, const RunOptions& options = {}) {
    as_graph ? run_graph(sinks, options) : run_pipeline(sinks, options);
  }

  Runtime runtime = make_runtime();
  TempFolder folder;
  const std::filesystem::path first = folder / "first";
  const std::string text = "new";
};

}  // namespace

TEST_CASE_FIXTURE(TwoOutputs, "no file takes its name before all sinks have finished") {
  for (const bool as_graph : {false, true}) {
    const Sink failing = sink_that_finishes_by([] { throw Error("no room"); });
    check_error<Error>([&] { run(as_graph, {write_file(first), failing}); }, {"no room"});
    CHECK(read_text(first) == "old");
    CHECK(folder.size() == 1);

    const auto second = folder / "second";
    const auto take_name = [&](const Progress&) { std::filesystem::create_directory(second); };
    check_error(
        [&] { run(as_graph, {write_file(first), write_file(second)}, {.progress = take_name}); },
        {"second", "it is a folder"});
    std::filesystem::remove(second);
    CHECK(read_text(first) == "old");
    CHECK(folder.size() == 1);
  }
}

TEST_CASE_FIXTURE(TwoOutputs, "all files have their names when a sink is told its size") {
  Sink told = write_file(first);
  std::string seen;
  told.written = [&](std::uint64_t) { seen = read_text(first) + read_text(folder / "second"); };
  run(false, {told, write_file(folder / "second")});
  CHECK(seen == "newnew");
}

TEST_CASE_FIXTURE(TwoOutputs, "two outputs to one file or one vector are refused") {
  std::filesystem::create_symlink("first", folder / "link");
  for (const bool as_graph : {false, true}) {
    for (const char* name : {"first", "./first", "link"}) {
      check_error([&] { run(as_graph, {write_file(first), write_file(folder / name)}); },
                  {"two outputs", "/first"});
    }
    check_error([&] { run(as_graph, {write_file(folder / "new"), write_file(folder / "new")}); },
                {"two outputs"});
  }
  std::vector<char> one;
  std::vector<char> other;
  check_error([&] { run(false, {collect(one), collect(one)}); }, {"two outputs", "vector"});
  CHECK(read_text(first) == "old");

  run(false, {collect(one), collect(other), write_file("/dev/null"), write_file("/dev/null")});
  CHECK((one.size() == 3 && other == one));
}

TEST_CASE("an output over the offsets of a ragged input is refused") {
  const std::vector<std::uint64_t> values{7, 8, 9};
  std::vector<std::uint64_t> offsets{0, 1, 3};
  for (const Sink& sink : {write_memory(offsets), collect(offsets)}) {
    Pipeline job;
    job.output(job.ragged_input(values, offsets), sink);
    check_error([&] { make_runtime().run(job); }, {"overlaps the offsets"});
  }
  CHECK(offsets == std::vector<std::uint64_t>{0, 1, 3});
}

TEST_CASE("a plan reads all of a file that has grown, unless it was given a length") {
  const TempFolder folder;
  write_text(folder / "log", std::string(1000, 'a'));
  Source cut_short = read_file(folder / "log");
  cut_short.bytes = 10;
  std::vector<char> out;
  const auto plan_for = [&](const Source& source) {
    Pipeline job;
    job.output(job.input<char>(source), collect(out));
    return make_runtime().prepare(job);
  };
  Plan whole = plan_for(read_file(folder / "log"));
  Plan rest = plan_for(read_file(folder / "log", 100));
  Plan counted = plan_for(read_file(folder / "log", 0, 1000));
  Plan shortened = plan_for(cut_short);
  std::vector<char> room(1000);
  Pipeline into_room;
  into_room.output(into_room.input<char>(read_file(folder / "log")), room);
  Plan fixed = make_runtime().prepare(into_room);
  CHECK(whole.run().items == 1000);

  write_text(folder / "log", std::string(3000, 'b'));
  CHECK(whole.run().items == 3000);
  CHECK((out == std::vector(3000, 'b')));
  CHECK(rest.run().items == 2900);
  CHECK(counted.run().items == 1000);
  CHECK(shortened.run().items == 10);
  check_error([&] { fixed.run(); }, {"room for 1000", "3000 items"});
}

TEST_CASE("a graph refuses the source or sink of another, but not of its original") {
  std::string data = "data";
  TaskGraph graph;
  TaskGraph other;
  const auto source = graph.source(read_memory(data));
  const auto sink = graph.sink(write_memory(data));
  other.source(read_memory(data));
  other.sink(write_memory(data));
  check_error([&] { other.upload(data, source, {.bytes = 4}); }, {"another graph"});
  check_error([&] { other.download(sink, {.bytes = 4}, data); }, {"another graph"});

  TaskGraph copy = graph;
  CHECK_NOTHROW(copy.upload(data, source, {.bytes = 4}));
  copy.source(read_memory(data));
  const auto later = graph.source(read_memory(data));
  check_error([&] { copy.upload(data, later, {.bytes = 4}); }, {"another graph"});
}

}  // namespace sluice::test
