// Each kind of stage, on values small enough to check by eye. tests/properties combines them.

#include <atomic>
#include <latch>

#include "core/pipeline/common.hpp"

using namespace sluice;
using namespace sluice::test;

namespace {

/// The digits of the five items before.
struct History {
  SLUICE_FN void operator()(Position at, Rows<const int> in, Rows<int> out) const {
    out[at.item] = 0;
    for (int back = 5; back > 0; --back) out[at.item] = 10 * out[at.item] + in[at.item - back];
  }
};

struct ClampedNeighbours {
  SLUICE_FN void operator()(Position at, Rows<const int> in, Rows<int> out) const {
    const auto last = static_cast<std::int64_t>(in.items()) - 1;
    out[at.item] = 100 * in[at.item == 0 ? 0 : at.item - 1] + in[std::min(at.item + 1, last)];
  }
};

struct AddState {
  SLUICE_FN void operator()(Position at, Rows<const int> in, std::span<const int> state,
                            Rows<int> out) const {
    int sum = state[0];
    for (std::uint64_t i = 0; at.item == 0 && i < in.size(); ++i) out[i] = sum += in[i];
  }
};

struct KeepLast {
  SLUICE_FN void operator()(Position, Rows<const int> in, std::span<int> state) const {
    state[0] = in[in.size() - 1];
  }
};

template <class Check>
void under_every_schedule(const Pipeline& job, std::uint64_t chunk, Check check) {
  Runtime runtime = make_runtime(1);
  for (const Schedule& schedule : every_schedule(chunk)) {
    INFO(schedule);
    run_checked(runtime, runtime.prepare(job, schedule));
    check();
  }
}

}  // namespace

TEST_CASE("the edge rules fill a halo that is longer than the chunk and the job") {
  const Ints in{1, 2, 3};
  for (const auto& [edge, expected] : {std::pair(Edge::clamp, Ints{11111, 11111, 11112}),
                                       std::pair(Edge::reflect, Ints{21232, 12321, 23212}),
                                       std::pair(Edge::constant, Ints{99999, 99991, 99912})}) {
    Ints out;
    Pipeline job;
    const auto history = job.channel<int>();
    job.for_each("history", reads(job.input(in), {.before = 5, .edge = edge, .value = 9}),
                 writes(history), History{});
    job.output(history, collect(out));
    under_every_schedule(job, 1, [&] { CHECK(out == expected); });
  }
}

TEST_CASE("a kernel for whole images leaves no seam") {
  const Ints in = series(5, 1);
  Ints out;
  Pipeline job;
  const auto result = job.channel<int>();
  job.for_each("clamped", reads(job.input(in), {1, 1}), writes(result), ClampedNeighbours{})
      .whole_image();
  job.output(result, collect(out));
  under_every_schedule(job, 2, [&] { CHECK(out == Ints{102, 103, 204, 305, 405}); });
}

TEST_CASE("halos add up along a chain, and what lies between stages stays on the device") {
  const Ints in = series(30);
  Ints out(30);
  Pipeline job;
  const auto once = job.channel<int>();
  const auto twice = job.channel<int>();
  job.for_each("first", reads(job.input(in), {1, 1}), writes(once), Neighbours{});
  job.for_each("second", reads(once, {1, 1}), writes(twice), Neighbours{});
  job.output(twice, out);
  Runtime runtime = make_runtime();
  Progress last;
  runtime.run(job, {.chunk = 10}, {.progress = [&](const Progress& now) { last = now; }});
  CHECK(out[10] == 100 * (100 * 8 + 10) + 100 * 10 + 12);
  CHECK(last.bytes == (12 + 14 + 12 + 30) * sizeof(int));
}

TEST_CASE("a granule keeps chunk ends on its multiples") {
  const Ints in = series(40);
  std::vector<std::uint64_t> firsts;
  Pipeline job;
  const auto numbers = job.input(in);
  job.host_stage("fours", reads(numbers), [](Chunk&, auto) {}).granule(4);
  job.host_stage("sixes", reads(numbers), [](Chunk&, auto) {}).granule(6);
  job.sink("firsts", reads(numbers), [&](Chunk& chunk, auto) { firsts.push_back(chunk.first()); });
  make_runtime().run(job, {.chunk = 5});
  CHECK(firsts == std::vector<std::uint64_t>{0, 12, 24, 36});
}

TEST_CASE("state is carried in chunk order, and reset for each run") {
  const Ints in(9, 2);
  Ints out;
  int total = 0;
  Pipeline job;
  const auto sum = job.resident<int>(1, 100);
  const auto sums = job.channel<int>();
  job.for_each("sum", reads(job.input(in)), updates(sum), writes(sums), RunningSum{});
  job.output(sums, collect(out));
  job.output(sum, total);
  under_every_schedule(job, 2, [&] {
    CHECK(out == series(9, 102, 2));
    CHECK(total == 118);
  });
}

TEST_CASE("state that two stages share is a chunk's own from the first to the second") {
  const Ints in(9, 1);
  Ints out;
  Pipeline job;
  const auto ones = job.input(in);
  const auto sum = job.resident<int>(1);
  const auto sums = job.channel<int>();
  job.for_each("add", reads(ones), reads(sum), writes(sums), AddState{});
  // The planner must wait for this channel's size, and meanwhile turns to later chunks.
  const auto repeated = job.ragged<int>();
  job.for_each("repeat", reads(ones), writes(repeated), Repeat{});
  job.host_stage("look", reads(repeated), [](Chunk&, auto) {});
  job.for_each("keep", reads(sums), writes(sum), KeepLast{});
  job.output(sums, collect(out));
  under_every_schedule(job, 2, [&] { CHECK(out == series(9, 1)); });
}

TEST_CASE("a floating-point sum repeats exactly under a fixed schedule") {
  std::vector<float> in(50'000);
  for (std::size_t i = 0; i < in.size(); ++i) in[i] = 1 / static_cast<float>(1 + i * 7919 % 1000);
  float total = 0;
  Pipeline job;
  job.output(job.reduce("sum", 0.F, std::plus<float>{}, job.input(in)), total);
  std::vector<float> totals;
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    make_runtime(seed).run(job, {.chunk = 999, .streams = 4});
    totals.push_back(std::exchange(total, 0));
  }
  CHECK(totals == std::vector(4, totals[0]));
  CHECK(totals[0] == doctest::Approx(std::accumulate(in.begin(), in.end(), 0.0)).epsilon(1e-4));
}

TEST_CASE("a ragged output tells its length, and an overflow the size needed") {
  const Ints in{0, 2, 2, 0, 0, 5};
  Runtime runtime = make_runtime();
  const auto run = [&](int most, Ints& out) {
    Pipeline job;
    const auto repeated = job.ragged<int>({.most = most, .name = "repeated"});
    job.for_each("repeat", reads(job.input(in)), writes(repeated), Repeat{});
    const auto output = job.output(repeated, out);
    return runtime.run(job, {.chunk = 2}).values(output);
  };
  Ints out(10, -1);
  CHECK(run(3, out) == 9);
  CHECK(out == Ints{2, 2, 2, 2, 5, 5, 5, 5, 5, -1});
  check_error([&] { run(2, out); }, {"\"repeat\", chunk 2", "5 values", ".most to at least 3"});
  out.resize(3);
  check_error([&] { run(3, out); }, {"room for 3 values, but needs 9"});
}

TEST_CASE("ragged input is chunked by its values") {
  const Ints values = series(24);
  const std::vector<std::uint64_t> offsets{0, 8, 16, 17, 18, 19, 20, 22, 24};
  std::vector<std::uint64_t> sizes;
  Pipeline job;
  job.sink("sizes", reads(job.ragged_input(values, offsets)),
           [&](Chunk&, auto records) { sizes.push_back(records.size()); });
  make_runtime().run(job, {.chunk = 4});
  CHECK(sizes == std::vector<std::uint64_t>{8, 11, 5});
}

TEST_CASE("several chunks are in a host stage at once") {
  const Ints in = series(3);
  std::latch together(3);
  std::atomic<int> sum = 0;
  Pipeline job;
  job.host_stage("meet", reads(job.map("twice", Twice{}, job.input(in))), [&](Chunk&, auto x) {
    together.arrive_and_wait();
    sum += x[0];
  });
  Runtime({.backend = backend(), .threads = 3}).run(job, {.chunk = 1, .depth = 3});
  CHECK(sum == 6);
}

#ifdef __CUDACC__
namespace {

__global__ void copy_ints(const int* from, int* to, std::uint64_t size) {
  for (std::uint64_t i = threadIdx.x; i < size; i += blockDim.x) to[i] = from[i];
}

void launch_copy(const void* from, void* to, std::uint64_t size, CudaStream stream) {
  copy_ints<<<1, 256, 0, stream>>>(static_cast<const int*>(from), static_cast<int*>(to), size);
}

}  // namespace

TEST_CASE("each stream has its own resource, and the budget counts it" *
          doctest::test_suite("gpu")) {
  const Ints in = series(100'000);
  Ints out(in.size());
  int made = 0;
  Pipeline job;
  const auto handle = job.resource(
      "handle", [](std::uint64_t items) { return items * sizeof(int); },
      [&](const ResourceSetup& setup) { return ++made, setup; });
  const auto copied = job.channel<int>();
  job.stage("through", reads(job.input(in)), uses(handle), writes(copied),
            [](Chunk& chunk, auto from, ResourceSetup& mine, auto to) {
              CHECK(mine.stream == chunk.stream());
              launch_copy(from.data(), mine.workspace.data(), from.size(), chunk.stream());
              // The default stream, as if by mistake.
              launch_copy(mine.workspace.data(), to.data(), from.size(), nullptr);
            });
  job.output(copied, out);
  Plan plan = make_runtime().prepare(job, {.chunk = 1024, .streams = 3});
  plan.run();
  CHECK(out == in);
  CHECK(made == 3);
  CHECK(plan.summary().device_bytes == 3 * 3 * 1024 * sizeof(int));
}
#endif
