// Each cause, planted in a real pipeline on the cpu backend and given times by the model.
#include <algorithm>
#include <vector>

#include <sluice/device/buffer.hpp>
#include <sluice/pipeline/runtime.hpp>

#include "planted.hpp"

using namespace sluice;
using namespace sluice::test;

namespace {

/// An item is 1 KiB.
constexpr std::uint64_t width = 256, items = 64 * 1024;
constexpr Schedule tuned{.chunk = 1024, .depth = 4, .layout = Layout::engines, .ramp = false};
constexpr auto idle = [](Chunk&, auto...) {};

Schedule tuned_but(const std::function<void(Schedule&)>& change) {
  Schedule schedule = tuned;
  change(schedule);
  return schedule;
}

struct Setup {
  Memory memory = Memory::pinned;
  std::vector<int> devices{};
  int threads = 8;
  std::uint64_t length = items;
};

struct Rig {
  explicit Rig(const Setup& setup = {})
      : runtime({.backend = Backend::cpu, .devices = setup.devices, .threads = setup.threads}),
        in(runtime.device(), setup.length * width, {.memory = setup.memory}),
        out(runtime.device(), setup.length * width, {.memory = setup.memory}) {}

  Channel<float> input() { return job.input(in, {.width = width}); }

  /// A kernel about as long as the copies each way.
  Channel<float> work(Channel<float> from) {
    const auto to = job.channel<float>({.width = width});
    job.stage("work", reads(from), writes(to), idle).on_cpu(idle).cost({.ms = 1e-4});
    return to;
  }

  Rig& balanced() {
    job.output(work(input()), out);
    return *this;
  }

  Diagnosis run(const Schedule& schedule = tuned, int times = 1) {
    Plan plan = runtime.prepare(job, schedule);
    plan.run();
    return diagnose_run(runtime.device(), profile, [&] {
      for (int time = 0; time < times; ++time) {
        if (new_data) std::ranges::fill(in, static_cast<float>(time));
        plan.run();
      }
    });
  }

  bool new_data = false;
  Profile profile = Profile::named("t4");
  Runtime runtime;
  Buffer<float> in, out;
  Pipeline job;
};

}  // namespace

TEST_CASE_FIXTURE(Rig, "a well-tuned run raises no alarm") {
  balanced();
  for (const Schedule& schedule :
       {tuned, Schedule{}, tuned_but([](Schedule& s) { s.layout = Layout::depth_first; })}) {
    const Diagnosis diagnosis = run(schedule);
    CHECK_MESSAGE(diagnosis.findings.empty(), text(diagnosis));
  }
}

TEST_CASE_FIXTURE(Rig, "chunks of the wrong size are found, and the advised size is better") {
  balanced();
  for (const int chunk : {16, 16'384, 65'536}) {
    const Diagnosis planted = run(tuned_but([&](Schedule& s) { s.chunk = chunk; }));
    check_first(planted, chunk == 16 ? Cause::chunks_too_small : Cause::chunks_too_large);
    const auto advised = static_cast<int>(chunk * planted.findings[0].chunk_factor);
    check_gain(planted, run(tuned_but([&](Schedule& s) { s.chunk = advised; })));
  }
}

TEST_CASE_FIXTURE(Rig, "too few slots are found under every layout") {
  const Diagnosis mended = balanced().run();
  for (const Layout layout : {Layout::engines, Layout::depth_first, Layout::breadth_first}) {
    for (const int depth : {1, 2}) {
      // With a stream for each engine, a slot's input is free again before its output: two do.
      if (layout == Layout::engines && depth == 2) continue;
      const Diagnosis planted = run({.chunk = 1024, .depth = depth, .layout = layout});
      check_first(planted, Cause::too_few_slots);
      check_gain(planted, mended);
    }
  }
}

TEST_CASE_FIXTURE(Rig, "latencies that more slots would hide are not blamed on the chunk size") {
  profile = Profile::named("h200");
  job.output(job.map("scale", [](float x) { return 2 * x; }, input()), out);
  check_first(run({.chunk = 512, .depth = 1, .layout = Layout::engines}), Cause::too_few_slots);
}

TEST_CASE("short runs lose their time to the fill and the drain") {
  const auto schedule = tuned_but([](Schedule& s) { s.chunk = 256; });
  Rig rig({.length = 2048});
  rig.new_data = true;
  const Diagnosis planted = rig.balanced().run(schedule, 16);
  check_first(planted, Cause::fill_and_drain);
  check_gain(planted, Rig({.length = 16 * 2048}).balanced().run(schedule));
}

TEST_CASE("an input that runs send unchanged is named, and keeping it gains what is predicted") {
  const auto diagnosis_of = [](Memory memory, bool keeps, bool new_data) {
    Rig rig({.memory = memory, .length = 8192});
    std::ranges::fill(rig.in, 0.0F);
    const ChannelOptions options{.width = width, .name = "points"};
    const Kept<float> kept = rig.runtime.keep(rig.in);
    const auto points = keeps ? rig.job.input(kept, options) : rig.job.input(rig.in, options);
    rig.job.stage("work", reads(points), idle).on_cpu(idle).cost({.ms = 2e-5});
    Plan plan = rig.runtime.prepare(rig.job, tuned);
    return diagnose_run(rig.runtime.device(), rig.profile, [&] {
      for (int time = 0; time < 8; ++time) {
        // One value in each chunk.
        for (std::size_t i = 77; new_data && i < rig.in.size(); i += 1024 * width) ++rig.in[i];
        plan.run();
      }
    });
  };
  const auto finds = [](const Diagnosis& diagnosis) {
    return std::ranges::count(diagnosis.findings, Cause::uploaded_again, &Finding::cause);
  };
  for (const Memory memory : {Memory::pinned, Memory::pageable}) {
    const Diagnosis planted = diagnosis_of(memory, false, false);
    const Diagnosis mended = diagnosis_of(memory, true, false);
    check_first(planted, Cause::uploaded_again, "\"points\"");
    check_gain(planted, mended);
    CHECK(finds(mended) == 0);
    CHECK(finds(diagnosis_of(memory, false, true)) == 0);
    // The first run waits for the link, and the others for their kernels.
    CHECK(mended.turns_ms > 0.05 * mended.total_ms);
    CHECK(planted.turns_ms == 0);
  }
}

TEST_CASE("an input that a zero-copy kernel reads again is named too") {
  Rig rig({.length = 4096});
  std::ranges::fill(rig.in, 1.0F);
  rig.job.output(rig.job.map("negate", std::negate<float>{}, rig.input()), rig.out);
  check_first(rig.run({.layout = Layout::zero_copy}, 3), Cause::uploaded_again, "\"input 0\"");
}

TEST_CASE("pageable memory is slow through too few threads, and slower through CUDA") {
  const Diagnosis pinned = Rig().balanced().run();
  Rig rig({.memory = Memory::pageable, .threads = 1});
  const Diagnosis staged = rig.balanced().run();
  check_first(staged, Cause::slow_staging);
  check_gain(staged, pinned);
  const Diagnosis direct = rig.run(tuned_but([](Schedule& s) { s.staging = false; }));
  check_first(direct, Cause::pageable_copies);
  check_gain(direct, pinned);
}

TEST_CASE("a slow source and a slow sink are named") {
  const auto slow = [](Rig& rig) {
    rig.profile.thread_copy_gb_s = {1};
    return rig.run();
  };
  Rig fed;
  const auto values = fed.job.channel<float>({.width = width});
  fed.job.source("camera", writes(values), [](Chunk& chunk, auto) { return chunk.items(); })
      .items(items);
  fed.job.output(fed.work(values), fed.out);
  check_first(slow(fed), Cause::slow_source, "camera");

  Rig drained;
  drained.job.sink("printer", reads(drained.work(drained.input())), idle);
  check_first(slow(drained), Cause::slow_sink, "printer");
}

TEST_CASE("a host stage is slow for want of threads, or because it is serial") {
  const auto run = [](int threads, bool serial) {
    Rig rig({.threads = threads});
    const auto worked = rig.work(rig.input());
    rig.job.output(worked, rig.out);
    if (serial) {
      const auto state = rig.job.resident<int>(1);
      rig.job.host_stage("check", reads(worked), updates(state), idle).cost({.ms = 1e-3});
    } else {
      rig.job.host_stage("check", reads(worked), idle).cost({.ms = 1e-3});
    }
    return rig.run(tuned_but([](Schedule& s) { s.depth = 12; }));
  };
  check_first(run(1, false), Cause::slow_host_stage, "check");
  const Diagnosis serial = run(8, true);
  check_first(serial, Cause::serial_stage, "check");
  check_gain(serial, run(8, false));
}

TEST_CASE("a serial kernel keeps several devices waiting for each other") {
  Rig rig({.devices = {0, 1}});
  const auto state = rig.job.resident<int>(1);
  rig.job.stage("scan", reads(rig.input()), updates(state), idle).on_cpu(idle).cost({.ms = 1e-3});
  check_first(rig.run(), Cause::serial_stage, "scan");
}

TEST_CASE_FIXTURE(Rig, "depth-first order loses on a single queue") {
  profile = Profile::named("single-queue");
  const auto scaled = job.map("scale", [](float x) { return 2 * x; }, input());
  job.cost(scaled, {.ms = 2e-5});
  job.output(scaled, out);
  const Diagnosis planted = run({.chunk = 4096, .depth = 4, .layout = Layout::depth_first});
  check_first(planted, Cause::issue_order);
  check_gain(planted, run({.chunk = 4096, .depth = 4, .layout = Layout::breadth_first}));
}

TEST_CASE_FIXTURE(Rig, "scale at 64 MiB overlaps with two copy engines, and hardly with one") {
  job.output(job.map("scale", [](float x) { return 2 * x; }, input()), out);
  const auto speedup = [&](std::string_view name) {
    profile = Profile::named(name);
    return run({.layout = Layout::sync}).total_ms / run({}).total_ms;
  };
  const double with_two = speedup("h200");
  CHECK(with_two >= 1.3);
  CHECK(with_two <= 2);
  CHECK(speedup("one-engine") < 1.2);
}

TEST_CASE("four devices with their own links are at least 3.5 times as fast as one") {
  const auto ms = [](std::vector<int> devices) {
    Rig rig({.devices = std::move(devices), .length = 8 * items});
    rig.profile = Profile::named("h200");
    const auto to = rig.job.channel<float>({.width = width});
    rig.job.stage("work", reads(rig.input()), writes(to), idle).on_cpu(idle);
    rig.job.output(to, rig.out);
    return rig.run({}).total_ms;
  };
  CHECK(ms({0}) / ms({0, 1, 2, 3}) >= 3.5);
}
