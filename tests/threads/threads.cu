// What docs/api.md allows from several threads. The `tsan` preset runs these under ThreadSanitizer.

#include <atomic>
#include <latch>
#include <thread>

#include <sluice/sluice.hpp>

#include "core/pipeline/common.hpp"

using namespace sluice;
using namespace sluice::test;

namespace {

constexpr int threads = 3;

/// Calls `f(0)`, `f(1)` and so on, all at once.
template <class F>
void at_once(F f) {
  std::latch ready(threads);
  std::vector<std::jthread> all;
  all.reserve(threads);
  for (int i = 0; i < threads; ++i) {
    all.emplace_back([&, i] {
      ready.arrive_and_wait();
      f(i);
    });
  }
}

struct Fill {
  int* values;
  int value;

  SLUICE_FN void operator()(std::uint64_t i) const { values[i] = value; }
};

}  // namespace

TEST_CASE("threads prepare one pipeline, and run their own plans on one runtime") {
  Runtime runtime = make_runtime(1, 2);
  const Ints nothing;
  Pipeline job;
  const auto input = job.input(nothing);
  const auto copied = job.channel<int>();
  job.host_stage("copy", reads(job.map("twice", Twice{}, input)), writes(copied),
                 [](Chunk&, auto in, auto out) { std::ranges::copy(in, out.begin()); });
  const auto output = job.output(copied, std::span<int>());
  at_once([&](int thread) {
    const Ints in = series(500, thread);
    for (const Schedule& schedule : every_schedule(100)) {
      Ints out(in.size());
      Plan plan = runtime.prepare(job, schedule);
      plan.bind(input, in);
      plan.bind(output, out);
      plan.run();
      CHECK(out == series(in.size(), 2 * thread, 2));
    }
  });
}

TEST_CASE("threads read one kept array at once, while one of them fills it") {
  Runtime runtime = make_runtime(1);
  const Ints values = series(4096);
  for (const std::uint64_t budget : {8_KiB, 16_KiB}) {
    const Kept<int> kept = runtime.keep(values, {.device_memory = budget});
    at_once([&](int thread) {
      Ints out(values.size());
      Pipeline job;
      job.output(job.map("twice", Twice{}, job.input(kept)), out);
      for (int run = 0; run < 3; ++run) {
        runtime.run(job, {.chunk = 300 + 100 * thread});
        CHECK(out == series(values.size(), 0, 2));
      }
    });
  }
}

TEST_CASE("threads have a runtime each") {
  at_once([](int) {
    set_log_level(LogLevel::warning);
    Runtime runtime = make_runtime();
    check_runs_next_job(runtime);
  });
}

TEST_CASE("a run that fails harms none beside it") {
  Runtime runtime = make_runtime(1);
  at_once([&](int thread) {
    for (int round = 0; round < 10; ++round) {
      if (thread != 0) {
        check_runs_next_job(runtime);
        continue;
      }
      Pipeline job;
      job.sink("sink", reads(job.map("twice", Twice{}, count_up(job))), [](Chunk& chunk, auto) {
        if (chunk.index() == 3) throw Error("it broke");
      });
      check_error<Error>([&] { runtime.run(job, {.chunk = 10}); }, {"chunk 3: it broke"});
    }
  });
}

TEST_CASE("of threads that run one plan, each runs it alone or is refused") {
  std::atomic<int> inside = 0;
  std::atomic<int> runs = 0;
  Pipeline job;
  job.sink("sink", reads(job.indices(50)), [&](Chunk& chunk, auto) {
    if (chunk.index() == 0) CHECK(inside++ == 0);
    if (chunk.index() == 4) --inside;
  });
  Plan plan = make_runtime().prepare(job, {.chunk = 10});
  at_once([&](int) {
    while (runs < 10) {
      try {
        CHECK(plan.run().items == 50);
        ++runs;
      } catch (const InputError& error) {
        CHECK(std::string_view(error.what()).starts_with("the plan is running"));
        std::this_thread::yield();
      }
    }
  });
}

TEST_CASE("any thread may ask about a run, cancel it and wait for it") {
  Pipeline job;
  job.sink("sink", reads(job.map("twice", Twice{}, count_up(job))), [](Chunk&, auto) {});
  Plan plan = make_runtime(1).prepare(job, {.chunk = 10});
  for (int round = 0; round < 10; ++round) {
    Run run = plan.start();
    at_once([&](int thread) {
      if (thread != 0 && !run.done()) run.cancel();
      CHECK_THROWS_AS(run.wait(), Cancelled);
    });
  }
}

TEST_CASE("threads use their own streams, events and buffers on one device") {
  const Device device = make_runtime(1).device();
  const Stream shared(device);
  at_once([&](int thread) {
    for (int round = 0; round < 10; ++round) {
      const Buffer<int> there(device, 100);
      PinnedVector<int> here(100, -1, device);
      const Stream own(device);
      Event filled(device);
      shared.launch(each("fill", 100, Fill{there.data(), thread}));
      shared.record(filled);
      own.wait(filled);
      own.copy(here, there);
      own.synchronize();
      CHECK(std::ranges::count(here, thread) == 100);
      CHECK(device.memory_use(Memory::device).bytes >= 400);
    }
  });
  CHECK(device.memory_use(Memory::device).bytes == 0);
}

TEST_CASE("workers share the staging of a large input and output, also while it is recorded") {
  Runtime runtime({.backend = backend(), .threads = 4});
  const Ints in = series(1'500'000);
  Ints out(in.size());
  Pipeline job;
  job.output(job.map("twice", Twice{}, job.input(in)), out);
  const Trace trace = run_checked(runtime, runtime.prepare(job, {.staging = true}));
  CHECK(std::ranges::any_of(trace.operations, [](const Operation& one) { return one.parts > 1; }));
  CHECK(out == series(in.size(), 0, 2));
}
