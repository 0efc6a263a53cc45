#include "measure/workload_runner.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <sluice/device/recording.hpp>
#include <sluice/error.hpp>
#include <sluice/model/simulate.hpp>

#include "device/stop_scope.hpp"
#include "measure/simulation_limit.hpp"
#include "measure/verify.hpp"
#include "pipeline/kept/kept_array.hpp"

namespace sluice::detail {
namespace {

void for_kept_arrays(const Steps& steps, void (KeptArray::*action)()) {
  for (const Step& step : steps) {
    if (!step.plan()) continue;
    for (const auto& array : kept_arrays_of(*step.plan())) (*array.*action)();
  }
}

/// Between runs, kept arrays have no device memory. So each run starts with nothing kept, and each
/// of the steps that are measured in turn has the whole device for them.
template <class Measure>
auto with_nothing_kept(const Steps& steps, Measure measure) {
  for_kept_arrays(steps, &KeptArray::unload);
  for_kept_arrays(steps, &KeptArray::allocate);
  auto result = measure();
  for_kept_arrays(steps, &KeptArray::unload);
  return result;
}

}  // namespace

WorkloadRunner::WorkloadRunner(Runtime& runtime, const Workload& workload,
                               const MeasureOptions& options)
    : runtime_(runtime), options_(options), profile_(options.profile.value_or(runtime.profile())) {
  if (options.repeat && *options.repeat == 0)
    throw InputError("nothing can be timed in 0 repeats; make that at least 1, or leave it out");
  if (runtime.team())
    throw InputError("a job cannot be measured across ranks; use a runtime with no team");
  profile_.check();
  replay_ = replay_of(runtime, workload, options);
}

Setting WorkloadRunner::setting(std::uint64_t repeat) const {
  double tolerance = 0;
  for (const Replay::Output& output : replay_.outputs)
    tolerance = std::max(tolerance, output.agreement.largest_tolerance());
  return {.name = program().name,
          .backend = runtime_.backend(),
          .device = simulated() ? profile_.name : runtime_.device().properties().name,
          .simulated = simulated(),
          .repeat = repeat,
          .expected = program().reference ? "reference" : "baseline",
          .tolerance = tolerance};
}

Schedule WorkloadRunner::baseline() const {
  const Schedule& overlap = options_.schedule;
  // With no budget, nothing keeps the baseline from taking all steps in one pass.
  return {.layout = Layout::sync,
          .device_memory = overlap.device_memory,
          .pinned_memory = overlap.pinned_memory,
          .steps_per_pass = overlap.device_memory ? overlap.steps_per_pass : std::nullopt,
          .cuda_graph = overlap.cuda_graph};
}

Memory WorkloadRunner::memory(std::optional<Memory> asked) const {
  if (asked == Memory::pinned || asked == Memory::pageable) return *asked;
  if (asked) throw InputError("private copies are in host memory; ask for pinned or pageable");
  if (replay_.inputs.empty() || replay_.inputs.front().open) return Memory::pageable;
  const Source& first = replay_.inputs.front();
  return runtime_.device().memory_of(first.memory, first.bytes) == Memory::pinned
             ? Memory::pinned
             : Memory::pageable;
}

Ports WorkloadRunner::ports(Memory memory) {
  // A copy in memory is quicker to read than a file or a generator.
  const auto& from = copies_.empty() ? replay_.inputs : copies_.begin()->second.inputs.sources();
  const Copies& copies = copies_.try_emplace(memory, *this, from, memory).first->second;
  return {copies.inputs.sources(), copies.outputs.sinks()};
}

Steps WorkloadRunner::prepare(const Schedule& schedule, Memory memory) {
  Steps steps = program().prepare(runtime_, schedule, ports(memory));
  for_kept_arrays(steps, &KeptArray::unload);
  return steps;
}

void WorkloadRunner::run(Steps& steps) const { clock(steps); }

double WorkloadRunner::clock(Steps& steps) const {
  return with_nothing_kept(
      steps, [&] { return wall_ms([&] { sluice::run(steps, {.stop = options_.stop}); }); });
}

Trace WorkloadRunner::trace(Steps& steps) const {
  return with_nothing_kept(
      steps, [&] { return record([&] { sluice::run(steps, {.stop = options_.stop}); }); });
}

void WorkloadRunner::expect(Steps& baseline, Memory memory) {
  Copies& copies = copies_.at(memory);
  expected_.emplace(runtime_.device(), replay_, Memory::pageable);
  if (program().reference) {
    // A long reference watches `task_stop_token`.
    const StopScope scope(options_.stop);
    return program().reference({copies.inputs.sources(), expected_->sinks()});
  }
  copies.outputs.poison(expected_poison);
  run(baseline);
  expected_->assign(copies.outputs);
}

std::string WorkloadRunner::check(Memory memory, const Action& action) {
  Outputs& outputs = copies_.at(memory).outputs;
  outputs.poison(actual_poison);
  action();
  for (std::size_t i = 0; i < replay_.outputs.size(); ++i) {
    const std::string difference =
        mismatch(replay_.outputs[i].agreement, expected_->written(i), outputs.written(i));
    if (!difference.empty()) return fmt::format("in output {}, {}", i, difference);
  }
  return {};
}

Trace WorkloadRunner::record(const Action& action) const {
  Recording recording(runtime_.device(), simulated() ? RecordingOptions{most_simulated_operations}
                                                     : RecordingOptions{});
  action();
  Trace trace = recording.finish();
  if (!simulated()) return trace;
  check_can_simulate(trace);
  return simulate(std::move(trace), profile_);
}

double WorkloadRunner::time(const Action& action) const {
  return simulated() ? extent(record(action)).length() : wall_ms(action);
}

std::uint64_t WorkloadRunner::rounds(double round_ms, std::uint64_t least) const {
  if (simulated()) return 1;
  const auto fit = static_cast<std::uint64_t>(2000 / std::max(round_ms, 10.0));
  return options_.repeat.value_or(std::max(fit, least));
}

std::vector<PlanSummary> summaries(const Steps& steps) {
  std::vector<PlanSummary> plans;
  for (const Step& step : steps) {
    if (step.plan()) plans.push_back(step.plan()->summary());
  }
  return plans;
}

}  // namespace sluice::detail
