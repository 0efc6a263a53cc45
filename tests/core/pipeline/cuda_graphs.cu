#include <atomic>
#include <map>

#include <sluice/device/pinned.hpp>
#include <sluice/log.hpp>
#include <sluice/model/simulate.hpp>

#include "core/pipeline/common.hpp"
#include "support/wrapped_backend.hpp"

using namespace sluice;
using namespace sluice::test;

namespace {

using Pinned = PinnedVector<int>;

struct Scale {
  const int* in;
  int* out;

  SLUICE_FN void operator()(std::uint64_t i) const { out[i] = 2 * in[i]; }
};

/// Doubles pinned values, on a backend whose calls are counted.
struct Repeated {
  static constexpr std::size_t size = 1000;

  /// Runs the plan on new values, checks them, and says whether it was by a graph.
  bool again(Plan& plan, const RunOptions& options = {}) {
    std::iota(in.begin(), in.end(), ++round);
    const bool by_graph = plan.run(options).cuda_graph;
    CHECK(std::ranges::equal(out, series(size, 2 * round, 2)));
    return by_graph;
  }

  Plan doubling(const Schedule& schedule = {.chunk = 100}) {
    output = job.output(job.map("twice", Twice{}, input), out);
    return runtime.prepare(job, schedule);
  }

  /// A stage of the user's own, which calls `also` before it launches.
  auto own_stage(const std::function<void(Chunk&)>& also = [](Chunk&) {}) {
    const auto doubled = job.channel<int>();
    const auto kernel = [](Rows<const int> from, Rows<int> to) {
      return each("scale", to.size(), Scale{from.data(), to.data()});
    };
    output = job.output(doubled, out);
    return job
        .stage("own", reads(input), writes(doubled),
               [=](Chunk& chunk, Rows<const int> from, Rows<int> to) {
                 also(chunk);
                 kernel(from, to).on_gpu(chunk.stream());
               })
        .on_cpu([=](Chunk& chunk, Rows<const int> from, Rows<int> to) {
          also(chunk);
          kernel(from, to).on_cpu();
        });
  }

  std::map<std::string_view, int> calls;
  /// The name and the number of a call that is to fail.
  std::pair<std::string_view, int> failing;
  Runtime runtime{open_wrapped({.backend = backend(),
                                .shuffle = seeds(1).back() == 0 ? std::nullopt
                                                                : std::optional<std::uint64_t>(5)},
                               [this](const Call& call) {
                                 if (std::pair(call.name, ++calls[call.name]) == failing)
                                   throw DeviceError("planted");
                                 return true;
                               }),
                  2};
  Pinned in = Pinned(size, runtime.device());
  Pinned out = Pinned(size, runtime.device());
  int round = 0;
  Pipeline job;
  Channel<int> input = job.input(in);
  Output<int> output{};
};

}  // namespace

TEST_CASE_FIXTURE(Repeated,
                  "from its second run on, a plan is one graph and makes no other calls") {
  job.output(job.map("twice", Twice{}, input), out);
  for (Schedule schedule : every_schedule(100)) {
    INFO(schedule);
    Plan plan = runtime.prepare(job, schedule);
    CHECK_FALSE(again(plan));
    calls.clear();
    for (int run = 0; run < 3; ++run) CHECK(again(plan));
    CHECK(calls["make graph"] == 1);
    CHECK(calls["copy"] + calls["launch"] + calls["record"] + calls["allocate"] == 0);
    CHECK(plan.start().wait().cuda_graph);
    // That run's stop has been requested since, by its destructor.
    CHECK(again(plan));

    schedule.cuda_graph = false;
    plan = runtime.prepare(job, schedule);
    for (int run = 0; run < 3; ++run) CHECK_FALSE(again(plan));
  }
}

TEST_CASE_FIXTURE(Repeated, "a graph keeps to the plan's budgets") {
  Plan plan = doubling({.layout = Layout::engines, .device_memory = 2_KiB, .pinned_memory = 1_KiB});
  for (int run = 0; run < 3; ++run) CHECK(again(plan) == (run > 0));
  CHECK(plan.summary().chunks > 1U);
  CHECK(runtime.device().memory_use(Memory::device).peak_bytes <= 2_KiB);
}

TEST_CASE_FIXTURE(Repeated, "after a bind, the graph is made anew for the new memory") {
  Plan plan = doubling();
  again(plan);
  REQUIRE(again(plan));
  const Pinned old_in = std::exchange(in, Pinned(size, runtime.device()));
  const Pinned old_out = std::exchange(out, Pinned(size, runtime.device()));
  plan.bind(input, in);
  plan.bind(output, out);
  for (int run = 0; run < 3; ++run) CHECK(again(plan) == (run > 0));
  CHECK(std::ranges::equal(old_out, series(size, 4, 2)));
}

TEST_CASE_FIXTURE(Repeated, "memory may be unpinned and pinned again between runs") {
  Ints plain = series(size);
  Plan plan = doubling();
  plan.bind(input, plain);
  for (int turn = 0; turn < 4; ++turn) {
    std::optional<ScopedPin> pin;
    if (turn != 2) pin.emplace(runtime.device(), plain);
    for (int run = 0; run < 3; ++run) {
      std::iota(plain.begin(), plain.end(), ++round);
      const bool by_graph = plan.run().cuda_graph;
      CHECK(std::ranges::equal(out, series(size, 2 * round, 2)));
      if (run > 0) CHECK(by_graph == pin.has_value());
    }
  }
}

TEST_CASE_FIXTURE(Repeated, "a graph takes new tables, and its totals start afresh in each run") {
  std::iota(in.begin(), in.end(), 0);
  const auto table = job.resident(series(size));
  const auto found = job.channel<int>();
  job.for_each("look up", reads(input), reads(table), writes(found), LookUp{});
  int total = 0;
  job.output(job.reduce("sum", 0, std::plus<int>{}, found), total);
  Plan plan = runtime.prepare(job, {.chunk = 100});
  for (int step = 1; step < 5; ++step) {
    plan.bind(table, series(size, 0, step));
    CHECK(plan.run().cuda_graph == (step > 1));
    CHECK(total == step * 499'500);
  }
}

TEST_CASE_FIXTURE(Repeated, "a graph over a kept array serves only while the same bytes are kept") {
  const Kept<int> kept = runtime.keep(in);
  Plan plan = doubling();
  plan.bind(input, kept);
  for (int turn = 0; turn < 3; ++turn) {
    kept.changed();
    again(plan);
    // These two upload nothing, so they must not see the new values.
    std::ranges::fill(in, -1);
    for (int run = 0; run < 2; ++run) {
      std::ranges::fill(out, 0);
      CHECK(plan.run().cuda_graph == (run > 0));
      CHECK(std::ranges::equal(out, series(size, 2 * round, 2)));
    }
  }
}

TEST_CASE_FIXTURE(Repeated,
                  "a stage of the user's is called in every run unless it allows a graph") {
  std::atomic<int> stage_calls = 0;
  auto stage = own_stage([&](Chunk&) { ++stage_calls; });
  Plan plan = runtime.prepare(job, {.chunk = 100, .cuda_graph = true});
  for (int run = 0; run < 3; ++run) CHECK_FALSE(again(plan));
  CHECK(stage_calls.exchange(0) == 30);

  stage.allow_cuda_graph();
  plan = runtime.prepare(job, {.chunk = 100, .cuda_graph = true});
  for (int run = 0; run < 4; ++run) CHECK(again(plan) == (run > 0));
  // The cpu body is the kernel itself.
  CHECK(stage_calls == (backend() == Backend::cuda ? 20 : 40));
}

TEST_CASE_FIXTURE(Repeated, "a stage with a resource, or on the host, keeps a plan from a graph") {
  const auto nothing = [](Chunk&, auto...) {};
  SUBCASE("a resource") {
    job.stage("scratch", reads(input), uses(job.scratch(64)), nothing)
        .on_cpu(nothing)
        .allow_cuda_graph();
  }
  SUBCASE("the host") { job.host_stage("look", reads(input), nothing); }
  Plan plan = doubling({.chunk = 100, .cuda_graph = true});
  for (int run = 0; run < 3; ++run) CHECK_FALSE(again(plan));
}

TEST_CASE_FIXTURE(Repeated, "where the driver refuses a graph, the plan goes on without one") {
  failing = {"make graph", 1};
  Plan plan = doubling();
  for (int run = 0; run < 4; ++run) CHECK_FALSE(again(plan));
  CHECK(calls["make graph"] == 1);
}

#ifdef __CUDACC__
TEST_CASE_FIXTURE(Repeated, "a stage that cannot be captured after all runs as before" *
                                doctest::test_suite("gpu")) {
  own_stage([](Chunk& chunk) { cudaStreamSynchronize(chunk.stream()); }).allow_cuda_graph();
  Plan plan = runtime.prepare(job, {.chunk = 100});
  for (int run = 0; run < 4; ++run) CHECK_FALSE(again(plan));
  CHECK(calls["make graph"] == 1);
}
#endif

TEST_CASE_FIXTURE(Repeated, "a graph that fails or is stopped leaves the plan working") {
  Plan plan = doubling();
  again(plan);
  REQUIRE(again(plan));
  std::stop_source stop;
  stop.request_stop();
  CHECK_THROWS_AS(plan.run({.stop = stop.get_token()}), Cancelled);
  CHECK(again(plan));

  // The first wait is for the default stream.
  calls.clear();
  failing = {"synchronize", 2};
  check_error<DeviceError>([&] { plan.run(); }, {"CUDA Graph", "planted"});
  CHECK_FALSE(again(plan));
  CHECK(again(plan));
}

TEST_CASE_FIXTURE(Repeated, "a graph that ends in the middle leaves no work behind" *
                                doctest::test_suite("cpu")) {
  std::function<void()> in_third_chunk = [] {};
  own_stage([&](Chunk& chunk) {
    if (chunk.index() == 2) in_third_chunk();
  }).allow_cuda_graph();
  Plan plan = runtime.prepare(job, {.chunk = 100});
  again(plan);
  REQUIRE(again(plan));
  std::stop_source stop;
  in_third_chunk = [&] { stop.request_stop(); };
  CHECK_THROWS_AS(plan.run({.stop = stop.get_token()}), Cancelled);
  CHECK(again(plan));

  in_third_chunk = [] { throw Error("planted"); };
  check_error<Error>([&] { plan.run(); }, {"own", "chunk 2", "planted"});
  in_third_chunk = [] {};
  CHECK(again(plan));
}

TEST_CASE_FIXTURE(Repeated, "a run that reports progress or is recorded makes every call") {
  Plan plan = doubling();
  again(plan);
  REQUIRE(again(plan));
  int reports = 0;
  CHECK_FALSE(again(plan, {.progress = [&](const Progress&) { ++reports; }}));
  CHECK(reports == 10);

  Trace trace = run_checked(runtime, plan);
  CHECK(again(plan));
  CHECK(calls["make graph"] == 1);
  const auto in_graph = [](const Operation& one) {
    return one.in_cuda_graph && one.kind != Operation::Kind::wait;
  };
  CHECK(std::ranges::count_if(trace.operations, in_graph) == 30);
  // The model leaves out the calls that a graph does not make.
  const double as_graph = extent(simulate(trace, Profile::named("h200"))).length();
  for (Operation& operation : trace.operations) operation.in_cuda_graph = false;
  CHECK(as_graph < extent(simulate(trace, Profile::named("h200"))).length());
}

TEST_CASE_FIXTURE(Repeated, "a plan of a few calls gets a graph only on request") {
  doubling();
  for (const std::optional<bool> wanted : {std::optional<bool>(), std::optional(true)}) {
    Plan plan = runtime.prepare(job, {.layout = Layout::sync, .cuda_graph = wanted});
    again(plan);
    CHECK(again(plan) == wanted.has_value());
  }
}

TEST_CASE_FIXTURE(Repeated, "large copies get a graph only on request") {
  const Pinned large(1_MiB, 1, runtime.device());
  Pinned doubled(1_MiB, runtime.device());
  Pipeline wide;
  wide.output(wide.map("twice", Twice{}, wide.input(large)), doubled);
  for (const std::optional<bool> wanted : {std::optional<bool>(), std::optional(true)}) {
    Plan plan = runtime.prepare(wide, {.chunk = 256_KiB, .cuda_graph = wanted});
    plan.run();
    CHECK(plan.run().cuda_graph == wanted.has_value());
  }
}

TEST_CASE_FIXTURE(Repeated, "a task graph becomes a CUDA Graph, unless a body has been replaced") {
  const Buffer<int> before(runtime.device(), size);
  const Buffer<int> after(runtime.device(), size);
  for (const bool replaced : {false, true}) {
    Kernel kernel =
        each("scale", size, Scale{before.data(), after.data()}, {reads(before), writes(after)});
    if (replaced) kernel.on_gpu = [body = kernel.on_gpu](CudaStream stream) { body(stream); };
    TaskGraph graph;
    graph.copy(before, in);
    graph.kernel(kernel);
    graph.copy(out, after);
    Plan plan = runtime.prepare(graph, {.cuda_graph = true});
    for (int run = 0; run < 3; ++run) CHECK(again(plan) == (run > 0 && !replaced));
  }
}
