#include <algorithm>
#include <numeric>

#include <sluice/device/buffer.hpp>
#include <sluice/graph/files.hpp>

#include "support/backends.hpp"
#include "support/checks.hpp"

using namespace sluice;

namespace {

struct Affine {
  std::span<int> to;
  std::span<int> from;
  int factor;

  SLUICE_FN void operator()(std::uint64_t i) const { to[i] = factor * from[i] + 1; }
};

Kernel affine(std::span<int> to, std::span<int> from, int factor) {
  return each("affine", to.size(), Affine{to, from, factor}, {reads(from), writes(to)});
}

auto count(const Trace& trace, Operation::Kind kind) {
  return std::ranges::count(trace.operations, kind, &Operation::kind);
}

}  // namespace

TEST_CASE("a graph gives what its tasks would give on one stream") {
  for (const auto seed : test::seeds(20)) {
    Runtime runtime = test::make_runtime(seed);
    for (const Memory memory : {Memory::pageable, Memory::pinned}) {
      const Buffer<int> host(runtime.device(), 6000, {memory});
      const Buffer<int> copy(runtime.device(), 6000, {memory});
      const Buffer<int> x(runtime.device(), 1000);
      const Buffer<int> y(runtime.device(), 1000);
      long total = 0;
      TaskGraph graph;
      for (int first = 0; first < 6000; first += 1000) {
        graph.copy(x, host.span(first, 1000));
        graph.kernel(affine(y.span(), x.span(), 2));
        graph.copy(x.span(0, 500), y.span(500, 500));
        graph.copy(x.span(500, 500), y.span(0, 500));
        graph.copy(host.span(first, 1000), x);
        graph.copy(host.span(0, 0), x.span(0, 0));
      }
      graph.copy(copy, host);
      graph.host("total", {reads(copy)},
                 [&] { total = std::accumulate(copy.begin(), copy.end(), 0L); });

      for (Schedule schedule : test::every_schedule(1)) {
        schedule.pinned_memory = 4_KiB;
        std::iota(host.begin(), host.end(), 0);
        test::run_checked(runtime, runtime.prepare(graph, schedule));
        CHECK(total == 6000L * 6000);
        CHECK(copy[1000] == 2 * 1500 + 1);
        CHECK(copy[5999] == 2 * 5499 + 1);
      }
    }
  }
}

TEST_CASE("edges follow from bytes, and implied ones are left out") {
  Runtime runtime = test::make_runtime();
  const Buffer<int> host(runtime.device(), 100, {Memory::pinned});
  const Buffer<int> x(runtime.device(), 100);
  const Buffer<int> y(runtime.device(), 100);
  TaskGraph graph;
  const auto waits = [&] {
    return count(test::run_checked(runtime, runtime.prepare(graph)), Operation::Kind::wait);
  };

  SUBCASE("ranges that only touch") {
    graph.copy(x.span(0, 50), host.span(0, 50));
    graph.kernel(affine(y.span(0, 50), x.span(50, 50), 0));
    CHECK(waits() == 0);
  }
  SUBCASE("two reads") {
    graph.kernel(affine(y.span(), x.span(), 0));
    graph.copy(host, x);
    CHECK(waits() == 0);
  }
  SUBCASE("read after write, by one value") {
    graph.copy(x.span(0, 51), host.span(0, 51));
    graph.kernel(affine(y.span(0, 50), x.span(50, 50), 0));
    CHECK(waits() == 1);
  }
  SUBCASE("write after read") {
    graph.kernel(affine(y.span(), x.span(), 0));
    graph.copy(x, host);
    CHECK(waits() == 1);
  }
  SUBCASE("write after write") {
    graph.copy(y, host);
    graph.kernel(affine(y.span(), x.span(), 0));
    CHECK(waits() == 1);
  }
  SUBCASE("the download follows the upload through the kernel") {
    graph.copy(x, host);
    graph.kernel(affine(y.span(), x.span(), 0));
    graph.copy(host, y);
    CHECK(waits() == 2);
  }
}

TEST_CASE("tiles move between files, memory and the device") {
  const test::TempFolder folder;
  Runtime runtime = test::make_runtime(test::seeds(1).back());
  const Buffer<char> tile(runtime.device(), 6);
  const Buffer<char> pinned(runtime.device(), 12, {Memory::pinned});
  std::ranges::fill(pinned, '.');
  std::string pageable(12, '.');
  test::write_text(folder / "in", "abcdefghijkl");

  TaskGraph graph;
  graph.upload(tile, graph.source(read_file(folder / "in")),
               {.offset = 1, .bytes = 2, .rows = 3, .pitch = 4});
  graph.download(graph.sink(write_file(folder / "out")), {.bytes = 6}, tile);
  for (const Sink& sink : {write_memory(pinned), write_memory(pageable)}) {
    graph.download(graph.sink(sink), {.offset = 2, .bytes = 3, .rows = 2, .pitch = 6}, tile);
  }
  test::run_checked(runtime, runtime.prepare(graph));
  CHECK(test::read_text(folder / "out") == "bcfgjk");
  CHECK(pageable == "..bcf...gjk.");
  CHECK(std::string(pinned.begin(), pinned.end()) == pageable);
}

TEST_CASE("downloads to the same part of a file land in order") {
  const test::TempFolder folder;
  Runtime runtime = test::make_runtime();
  const Buffer<char> tile(runtime.device(), 4);
  const std::string texts = "old.new.";
  TaskGraph graph;
  const auto file = graph.sink(write_file(folder / "out"));
  for (const std::size_t first : {0UL, 4UL}) {
    graph.copy(tile, std::span(texts).subspan(first, 4));
    graph.download(file, {.bytes = 4}, tile);
  }
  const Trace trace = test::run_checked(runtime, runtime.prepare(graph));
  CHECK(test::read_text(folder / "out") == "new.");
  std::vector<OperationId> writes;
  for (OperationId id = 0; id < trace.operations.size(); ++id) {
    if (trace.operations[id].kind == Operation::Kind::sink) writes.push_back(id);
  }
  REQUIRE(writes.size() == 2);
  CHECK(std::ranges::count(trace.operations[writes[1]].after, writes[0]) == 1);
}

TEST_CASE("a long graph runs through a bounded window, and reports its progress") {
  Runtime runtime = test::make_runtime();
  const Buffer<int> x(runtime.device(), 1);
  std::array value{0};
  TaskGraph graph;
  graph.copy(x, value);
  for (int i = 0; i < 3000; ++i) graph.kernel(affine(x.span(), x.span(), 1));
  graph.copy(value, x);
  std::vector<std::uint64_t> done;
  runtime.run(graph, {},
              {.progress = [&](const Progress& progress) { done.push_back(progress.items); }});
  CHECK(value[0] == 3000);
  CHECK(std::ranges::is_sorted(done));
  CHECK(done.back() == 3002);
}

TEST_CASE("a graph's mistakes are named") {
  Runtime runtime = test::make_runtime();
  const Buffer<int> x(runtime.device(), 4);
  std::vector<int> host(5);
  TaskGraph graph;
  test::check_error([&] { graph.copy(x, host); }, {"20 bytes", "room for 16"});
  const auto source = graph.source(read_memory(host, "host"));
  test::check_error([&] { graph.upload(x, source, {.offset = 8, .bytes = 16}); },
                    {"passes the end of host"});
  test::check_error([&] { graph.upload(x, source, {.bytes = 20}); }, {"its buffer has 16"});
  test::check_error([&] { graph.sink(collect(host, "list")); }, {"list", "in order"});

  graph.host("broken", {}, [] { throw std::runtime_error("no luck"); });
  test::check_error<Error>([&] { runtime.run(graph); }, {"\"broken\": no luck"});
  graph.kernel({.name = "bodiless"});
  test::check_error([&] { runtime.prepare(graph); }, {"kernel \"bodiless\" has no"});
}
