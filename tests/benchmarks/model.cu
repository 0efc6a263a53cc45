// Holds the timing model and the diagnosis against a real GPU. Exits with 1 if a target is missed.
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <iostream>
#include <iterator>
#include <string>
#include <vector>

#include <sluice/device/buffer.hpp>
#include <sluice/device/recording.hpp>
#include <sluice/measure/diagnosis.hpp>
#include <sluice/measure/timing.hpp>
#include <sluice/model/probe.hpp>
#include <sluice/model/simulate.hpp>
#include <sluice/pipeline/program.hpp>
#include <sluice/report/diagnosis.hpp>

#include "add/add.hpp"
#include "balanced/balanced.hpp"
#include "box/box.hpp"
#include "scale/scale.hpp"
#include "sum/sum.hpp"

using namespace sluice;

namespace {

using Word = std::uint32_t;
using Work = std::function<void()>;

const Array words{.type = Type::u32, .shape = {256_MiB / sizeof(Word)}};

struct Iterate {
  Word steps, factor = 1664525, addend = 1013904223;

  SLUICE_FN Word operator()(Word x) const {
    for (Word step = 0; step < steps; ++step) x = factor * x + addend;
    return x;
  }
};

/// `before` is called in each chunk's stage, ahead of the kernel.
Program iterate(const std::string& name, Word steps, const Work& before = {}) {
  return {name, {words}, {words}, one_pipeline([=](Pipeline& job, const Ports& ports) {
            const auto in = job.input<Word>(ports.inputs[0]);
            if (before) job.stage("careless", reads(in), [=](Chunk&, auto) { before(); });
            job.output(job.map(name, Iterate{steps}, in), ports.outputs[0]);
          })};
}

/// A program with memory for its inputs and outputs.
struct Job {
  Job(Runtime& on, Program what, Memory memory = Memory::pinned)
      : runtime(on), program(std::move(what)) {
    const auto take = [&](const Array& array) {
      buffers.emplace_back(runtime.device(), array.bytes(), BufferOptions{.memory = memory});
      std::ranges::fill(buffers.back(), std::byte{1});
      return buffers.back().span();
    };
    for (const Array& array : program.inputs) ports.inputs.push_back(read_memory(take(array)));
    for (const Array& array : program.outputs) ports.outputs.push_back(write_memory(take(array)));
  }

  Schedule in(std::uint64_t chunks, Layout layout = Layout::engines, int depth = 4) const {
    const auto chunk = divide_up(program.inputs[0].items(), chunks);
    return {.chunk = chunk, .depth = depth, .layout = layout, .ramp = false};
  }

  /// Prepared and warm.
  Work runner(const Schedule& schedule) const {
    Steps steps = program.prepare(runtime, schedule, ports);
    run(steps);
    return [steps]() mutable { run(steps); };
  }

  Trace trace(const Work& work) const {
    Recording recording(runtime.device());
    work();
    return recording.finish();
  }

  Runtime& runtime;
  Program program;
  std::vector<Buffer<std::byte>> buffers;
  Ports ports;
};

double median(const std::vector<double>& values) { return summarize(values).median_ms; }

/// For each work, its times over interleaved rounds. Each timed run follows one of the same work,
/// since the others have pushed it out of the host's caches, and the model leaves those out.
std::vector<Timing> race(const std::vector<Work>& works, int rounds) {
  std::vector<std::function<double()>> calls;
  calls.reserve(works.size());
  for (const Work& work : works) {
    calls.emplace_back([&] {
      work();
      return wall_ms(work);
    });
  }
  return interleave(calls, rounds);
}

Profile saved_profile(const Device& device) {
  const Probe probed = probe(device);
  std::printf("%10s %7s %7s %15s %15s  GB/s\n", "copy", "up", "down", "both ways", "pageable");
  for (const CopyRates& row : probed.copies) {
    std::printf("%10s %7.1f %7.1f %7.1f %7.1f %7.1f %7.1f\n", format_size(row.bytes).c_str(),
                row.upload, row.download, row.duplex_upload, row.duplex_download,
                row.pageable_upload, row.pageable_download);
  }
  const auto path = std::filesystem::temp_directory_path() / ("sluice-" + std::to_string(getpid()));
  probed.profile.save(path);
  Profile profile = Profile::load(path);
  std::filesystem::remove(path);
  for (const auto& [key, figure] : profile.figures()) {
    std::cout << key << ' ' << figure.value << " (" << to_string(figure.origin) << ")\n";
  }
  return profile;
}

/// How long uploads, kernels and downloads kept their engines.
std::string busy(const Trace& timed, const Profile& profile) {
  std::string text;
  for (const EngineUse& engine : diagnose(timed, profile).engines) {
    text += ' ' + engine.name + ' ' + std::to_string(engine.busy_ms).substr(0, 5);
  }
  return text;
}

Trace median_prediction(const Trace& trace, const std::vector<Profile>& profiles) {
  std::vector<Trace> predictions;
  predictions.reserve(profiles.size());
  for (const Profile& profile : profiles) predictions.push_back(simulate(trace, profile));
  std::ranges::sort(predictions, {}, [](const Trace& timed) { return extent(timed).length(); });
  return predictions[predictions.size() / 2];
}

bool predicts(const std::string& name, const Job& job,
              const std::vector<std::uint64_t>& chunk_counts = {4, 16, 64, 256}) {
  std::vector<Schedule> schedules{job.in(1, Layout::sync, 1), job.in(16, Layout::sync, 1)};
  for (const std::uint64_t chunks : chunk_counts) {
    for (const Layout layout : {Layout::depth_first, Layout::breadth_first, Layout::engines}) {
      for (const int depth : {2, 4}) schedules.push_back(job.in(chunks, layout, depth));
    }
  }
  std::vector<Work> works;
  works.reserve(schedules.size());
  for (const Schedule& schedule : schedules) works.push_back(job.runner(schedule));
  const Trace synchronous = job.trace(works[0]);
  // A shared host's speed changes within seconds, so the probes take turns with the runs.
  std::vector<Profile> profiles;
  std::vector<std::vector<double>> samples_ms(works.size());
  for (int turn = 0; turn < 5; ++turn) {
    profiles.push_back(probe(job.runtime.device()).profile);
    const auto times = race(works, 2);
    for (std::size_t i = 0; i < works.size(); ++i)
      std::ranges::copy(times[i].samples_ms, std::back_inserter(samples_ms[i]));
  }

  std::vector<double> errors;
  std::cout << '\n' << name << ", in ms\n";
  for (std::size_t i = 0; i < works.size(); ++i) {
    const Timing measured = summarize(samples_ms[i]);
    // The model takes only the operations from this trace, never its times.
    const Trace traced = job.trace(works[i]);
    const Trace predicted = median_prediction(with_measured_costs(traced, synchronous), profiles);
    const double error = 100 * (extent(predicted).length() / measured.median_ms - 1);
    errors.push_back(std::abs(error));
    const Schedule& s = schedules[i];
    std::printf("%-13s %3d chunks, depth %d: measured %5.2f (%5.2f-%5.2f) simulated %5.2f %+5.1f%%",
                std::string(to_string(*s.layout)).c_str(),
                static_cast<int>(divide_up(job.program.inputs[0].items(), *s.chunk)),
                static_cast<int>(*s.depth), measured.median_ms, measured.min_ms, measured.max_ms,
                extent(predicted).length(), error);
    if (errors.back() > 5) {
      std::cout << "\n    traced" << busy(traced, profiles.back()) << "; simulated"
                << busy(predicted, profiles.back());
    }
    std::cout << '\n';
  }
  std::printf("%s: median error %.1f%%, worst %.1f%%, over %zu schedules\n", name.c_str(),
              median(errors), std::ranges::max(errors), errors.size());
  return median(errors) <= 10;
}

/// Whether the cause is the first finding, and what `mend` makes of that finding is faster.
bool cures(Cause cause, const Job& job, const Schedule& schedule, const Profile& profile,
           const std::function<Work(const Finding&)>& mend) {
  const Work planted = job.runner(schedule);
  const Diagnosis diagnosis = diagnose(job.trace(planted), profile);
  std::cout << "\nplanted: " << to_string(cause) << '\n' << diagnosis;
  const auto& findings = diagnosis.findings;
  const auto found = std::ranges::find(findings, cause, &Finding::cause);
  if (found == findings.end()) return std::cout << "MISSED: not found\n", false;
  const auto times = race({planted, mend(*found)}, 7);
  const double before = times[0].median_ms, after = times[1].median_ms;
  std::printf("measured %.2f ms before and %.2f after: a gain of %.2f%s\n", before, after,
              before - after, found == findings.begin() ? "" : "; MISSED: not the first finding");
  return found == findings.begin() && after < before;
}

bool advises(const Job& job, Word steps, const Profile& profile) {
  const Schedule tuned = job.in(32);
  const Diagnosis clean = diagnose(job.trace(job.runner(tuned)), profile);
  std::cout << "\nwell tuned\n" << clean;
  bool ok = clean.findings.empty();

  for (const auto& [cause, chunks] :
       {std::pair(Cause::chunks_too_large, 2U), std::pair(Cause::chunks_too_small, 4096U)}) {
    Schedule schedule = job.in(chunks);
    ok &= cures(cause, job, schedule, profile, [&](const Finding& finding) {
      schedule.chunk = std::llround(static_cast<double>(*schedule.chunk) * finding.chunk_factor);
      return job.runner(schedule);
    });
  }
  const auto as_tuned = [&](const Finding&) { return job.runner(tuned); };
  ok &= cures(Cause::too_few_slots, job, job.in(32, Layout::engines, 1), profile, as_tuned);

  Schedule unstaged = tuned;
  unstaged.staging = false;
  ok &= cures(Cause::pageable_copies, {job.runtime, job.program, Memory::pageable}, unstaged,
              profile, as_tuned);
  Runtime one_thread({.threads = 1});
  ok &= cures(Cause::slow_staging, {one_thread, job.program, Memory::pageable}, tuned, profile,
              as_tuned);
  const Work allocates = [] {
#ifdef __CUDACC__
    void* scratch = nullptr;
    if (cudaMalloc(&scratch, 16_MiB) == cudaSuccess) cudaFree(scratch);
#endif
  };
  ok &= cures(Cause::blocked_host, {job.runtime, iterate("balanced", steps, allocates)}, tuned,
              profile, as_tuned);
  return ok;
}

bool traces_cheaply(const Job& job, int pairs) {
  const Work work = job.runner(job.in(64));
  const auto traced = [&] {
    double ms = 0;
    job.trace([&] { ms = wall_ms(work); });
    return ms;
  };
  const auto times = interleave({traced, [&] { return wall_ms(work); }}, pairs);
  const Ratio ratio = ratio_of_pairs(times[0].samples_ms, times[1].samples_ms);
  std::printf("\n%s in 64 chunks: traced %.2f ms over untraced %.2f is %.3f (%.3f to %.3f)\n",
              format_size(job.program.inputs[0].bytes()).c_str(), times[0].median_ms,
              times[1].median_ms, ratio.median, ratio.interval->low, ratio.interval->high);
  return ratio.median <= 1.05;
}

}  // namespace

int main() {
  if (Device::gpus() == 0) return std::puts("skipped: no GPU"), 77;
  Runtime runtime({.backend = Backend::cuda});
  const Profile profile = saved_profile(runtime.device());
  // An integer multiply-add has half the rate of a floating-point one.
  const auto steps =
      static_cast<Word>(profile.giga_operations_s / 2 * sizeof(Word) / profile.upload_gb_s);

  bool ok = true;
  const Array floats{.type = Type::f32, .shape = words.shape};
  const Array image{.type = Type::u8, .shape = {16384, 16384}};
  for (const Program& program :
       {pipelines::add_program(floats), pipelines::balanced_program(words, {steps}),
        pipelines::scale_program(floats, {.by = 3}), pipelines::box_program(image)}) {
    ok &= predicts(program.name, {runtime, program});
  }
  const Array few{.type = Type::f32, .shape = {2_MiB / sizeof(float)}};
  ok &= predicts("scale as a CUDA Graph", {runtime, pipelines::scale_program(few, {.by = 3})},
                 {16, 32, 64, 128});
  const Job packed(runtime, pipelines::sum_program({Type::u32, {1_GiB / sizeof(Word)}}),
                   Memory::pageable);
  std::ranges::generate(values_of<Word>(write_memory(packed.buffers[0])),
                        [i = Word{0}]() mutable { return ++i * 2654435761U >> 24; });
  ok &= predicts("sum, packed", packed, {8, 16, 64, 128});
  const Job balanced(runtime, iterate("balanced", steps));
  // On a busy host, runs differ by several times what recording adds to them.
  ok &= traces_cheaply(balanced, 601);
  ok &= traces_cheaply(
      {runtime, pipelines::balanced_program({Type::u32, {1_GiB / sizeof(Word)}}, {steps})}, 61);
  ok &= advises(balanced, steps, profile);
  return ok ? 0 : 1;
}
