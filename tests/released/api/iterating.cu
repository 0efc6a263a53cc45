// Time steps, rates, kept tables and CUDA Graphs. Later changes may add to this file, and never
// edit it.

#include <doctest/doctest.h>

#include <sluice/sluice.hpp>

using namespace sluice;

namespace {

struct Shift {
  SLUICE_FN void operator()(Position at, Rows<const int> in, Rows<int> out) const {
    out[at.item] = in[at.item - 1];
  }
};

struct ShiftAndAddStep {
  SLUICE_FN void operator()(StepPosition at, Rows<const int> in, Rows<int> out,
                            std::span<const int> table) const {
    out[at.item] = in[at.item - 1] + table[at.step];
  }
};

struct AddPairs {
  SLUICE_FN void operator()(Position at, Rows<const int> in, Rows<int> out) const {
    out[at.item] = in[2 * at.item] + in[2 * at.item + 1];
  }
};

struct AddAmount {
  const int* from;
  int* to;
  int amount;

  SLUICE_FN void operator()(std::uint64_t i) const { to[i] = from[i] + amount; }
};

struct AddStepNumber {
  bool on_gpu;

  void operator()(Chunk& chunk, Rows<const int> in, Rows<int> out) const {
    const Kernel add =
        each("add", out.size(), AddAmount{in.data(), out.data(), static_cast<int>(chunk.step())});
    on_gpu ? add.on_gpu(chunk.stream()) : add.on_cpu();
  }
};

}  // namespace

TEST_CASE("released: time steps of a functor, with a kept table") {
  const std::vector in{1, 2, 3, 4};
  const std::vector tens{10, 20, 30};
  const std::vector zeros{0, 0, 0};
  std::vector<int> out(4);
  Runtime runtime;
  Pipeline job;
  const Resident<int> table = job.resident(runtime.keep(tens));
  const Channel<int> end =
      job.iterate("shift", 3, job.input(in.data(), in.size(), {.name = "in"}),
                  {.before = 1, .edge = Edge::clamp}, reads(table), ShiftAndAddStep{});
  job.cost(end, {.operations = 1});
  job.output(end, out.data(), out.size(), OutputOptions{});
  Plan plan = runtime.prepare(job, {.steps_per_pass = 2});
  plan.run();
  CHECK((out == std::vector(4, 61) && plan.summary().passes == 2));
  plan.bind(table, runtime.keep(zeros));
  plan.run();
  CHECK(out == std::vector(4, 1));

  Pipeline plain;
  plain.output(plain.iterate("shift", 2, plain.input(in.data(), 4), {.before = 1}, Shift{}),
               out.data(), 4);
  runtime.run(plain);
  CHECK(out == std::vector{1, 1, 1, 2});
}

TEST_CASE("released: time steps of a kernel, as a CUDA Graph") {
  Runtime runtime;
  PinnedVector<int> values(4, 0, PinnedAllocator<int>(runtime.device()));
  Pipeline job;
  const auto in = job.input(values);
  const auto out = job.channel_like<int>(in, "out");
  job.stage("add", reads(in), writes(out), AddStepNumber{true})
      .on_cpu(AddStepNumber{false})
      .steps(4)
      .allow_cuda_graph();
  job.output(out, values);
  Plan plan = runtime.prepare(job, {.layout = Layout::engines, .cuda_graph = true});
  CHECK_FALSE(plan.run().cuda_graph);
  CHECK(plan.run().cuda_graph);
  CHECK(std::ranges::count(values, 12) == 4);
  CHECK(Chunk(1, 2, 3, nullptr, {}, 4).step() == 4);

  // `iterate` gives such a kernel no body for the cpu backend.
  Pipeline launched;
  launched.output(launched.iterate("add", 3, launched.input(values), {}, AddStepNumber{true}),
                  values);
  if (runtime.backend() == Backend::cpu) {
    CHECK_THROWS_AS(runtime.run(launched), InputError);
    return;
  }
  runtime.run(launched);
  CHECK(std::ranges::count(values, 15) == 4);
}

TEST_CASE("released: a task graph as a CUDA Graph, and its handles") {
  Runtime runtime;
  PinnedVector<int> values(2, 1, PinnedAllocator<int>(runtime.device()));
  const Buffer<int> there(runtime.device(), 2);
  const Kernel add = each("add", 2, AddAmount{there.data(), there.data(), 3}, {writes(there)});
  TaskGraph graph;
  graph.copy(there, values);
  graph.kernel(Kernel{.name = add.name,
                      .on_gpu = [add](CudaStream stream) { add.on_gpu(stream); },
                      .on_cpu = [add] { add.on_cpu(); },
                      .accesses = add.accesses,
                      .cost = {},
                      .allows_cuda_graph = true});
  graph.copy(values, there);
  Plan plan = runtime.prepare(graph, {.cuda_graph = true});
  plan.run();
  CHECK(plan.run().cuda_graph);
  CHECK(std::ranges::count(values, 7) == 2);

  TaskGraph other;
  const TaskGraph::SourceId from = graph.source(read_memory(values));
  const TaskGraph::SinkId to = graph.sink(write_memory(values));
  CHECK(other.source(read_memory(values)).serial != from.serial);
  CHECK(other.sink(write_memory(values)).serial != to.serial);
  CHECK_THROWS_AS(other.upload(there, from, {.bytes = 8}), InputError);
}

TEST_CASE("released: each tail of a rate") {
  const std::vector in{1, 2, 3, 4, 5};
  Runtime runtime;
  const auto pairs_with = [&](Tail tail) {
    std::vector<unsigned> sums;
    Pipeline job;
    const auto all = job.input(in, ChannelOptions{.name = "all", .every = 1, .tail = tail});
    const auto pairs = job.channel<int>({.every = 2});
    job.for_each("pairs", reads(all, {.edge = Edge::constant, .value = 10}), writes(pairs),
                 AddPairs{});
    job.output(pairs.as<unsigned>(), collect(sums));
    runtime.run(job);
    return sums;
  };
  CHECK_THROWS_AS(pairs_with(Tail::refuse), InputError);
  CHECK(pairs_with(Tail::drop) == std::vector{3U, 7U});
  CHECK(pairs_with(Tail::pad) == std::vector{3U, 7U, 15U});

  Pipeline job;
  const auto like = job.channel_like<float>(job.channel<int>({.width = 3, .every = 4}));
  CHECK((job.width(like) == 3 && job.every(like) == 4));
}

TEST_CASE("released: records at a rate, kept, and with only a total") {
  const std::vector values{7, 8, 9};
  const std::vector others{4, 5, 6};
  const std::vector<std::uint64_t> offsets{0, 1, 3};
  Runtime runtime;
  using Options = const RaggedOptions&;
  const auto last_of = [&](const std::function<Ragged<int>(Pipeline&, Options)>& add_input) {
    std::vector<unsigned> lasts;
    Pipeline job;
    const Ragged<int> records = add_input(job, RaggedOptions{.every = 2});
    const auto last = job.ragged<int>(
        RaggedOptions{.name = "last", .total_only = true, .every = 2, .tail = Tail::refuse});
    job.host_stage("last", reads(records), writes(last),
                   [](Chunk&, Records<const int> in, Records<int> out) {
                     out.data()[0] = in[in.items() - 1].back();
                     *out.total() = out.items();
                   });
    job.output(last.as<unsigned>(), collect(lasts));
    Plan plan = runtime.prepare(job, {.chunk = 4});
    CHECK((plan.run().items == 4 && lasts == std::vector{9U}));
    plan.bind(records, runtime.keep(others), offsets);
    plan.run();
    return lasts.back();
  };
  CHECK(last_of([&](Pipeline& job, Options at) { return job.ragged_input(values, offsets, at); }) ==
        6);
  CHECK(last_of([&](Pipeline& job, Options at) {
          return job.ragged_input<int>(read_memory(values), offsets, at);
        }) == 6);
  CHECK(last_of([&](Pipeline& job, Options at) {
          return job.ragged_input(runtime.keep(values), offsets, at);
        }) == 6);
}
