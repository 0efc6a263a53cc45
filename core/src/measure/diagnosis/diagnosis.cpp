#include <sluice/measure/diagnosis.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include <sluice/error.hpp>
#include <sluice/model/simulate.hpp>

#include "measure/diagnosis/advice.hpp"
#include "measure/diagnosis/losses.hpp"
#include "measure/diagnosis/plain_cuda.hpp"
#include "measure/diagnosis/repeats.hpp"
#include "measure/diagnosis/runs.hpp"
#include "measure/diagnosis/what_if.hpp"

namespace sluice {
namespace {

using namespace detail;

constexpr double least_share = 0.05;
/// Even the best schedule pays for its fill and drain, so only a large one is worth telling.
constexpr double least_unavoidable_share = 0.15;
constexpr double least_speedup = 1.2;

std::string engine_name(Engine engine, const Profile& profile) {
  if (engine == Engine::compute) return "compute";
  if (profile.copy_engines < 2) return "copy";
  return engine == Engine::upload ? "upload" : "download";
}

std::vector<EngineUse> engine_uses(const History& history) {
  std::vector<EngineUse> uses;
  for (std::size_t index = 0; index < history.engines().size(); ++index) {
    const auto& operations = history.engines()[index];
    if (operations.empty()) continue;
    uses.push_back({engine_name(static_cast<Engine>(index % engines_per_device), history.profile()),
                    static_cast<std::uint32_t>(index / engines_per_device),
                    busy_ms(history, operations)});
  }
  return uses;
}

Engine heaviest_engine(const Load& load, const Profile& profile) {
  if (load.compute_ms >= load.link_ms(profile)) return Engine::compute;
  return load.upload_bytes >= load.download_bytes ? Engine::upload : Engine::download;
}

/// How much longer the kernels take one by one than side by side.
double room_ms(const Trace& trace) {
  double ms = 0;
  for (const Operation& operation : trace.operations)
    ms += operation.cost.ms * (1 - operation.share);
  return ms;
}

/// Of any run in the trace. Where operations name no chunk, each may be one.
double most_chunks(const Trace& trace) {
  const auto last = std::ranges::max_element(trace.operations, {}, &Operation::chunk)->chunk;
  return static_cast<double>(last ? *last + 1 : trace.operations.size());
}

struct Resizing {
  double factor = 1;
  double gain_ms = 0;
};

/// With k times as many chunks, the idle time at a run's ends is divided by k, and the overheads of
/// the chunks are multiplied by k. If some k other than 1 lowers their sum, the chunk size is at
/// fault. If not, both losses are the price of chunking, and count as fill and drain.
Resizing judge_chunk_size(Losses& losses, const History& history) {
  const Profile& profile = history.profile();
  Loss& ends = losses.by_cause[Cause::fill_and_drain];
  Loss& overheads = losses.by_cause[Cause::chunks_too_small];
  const auto chunks = static_cast<double>(losses.operations);
  const auto power_of_two = [](double ratio, double most) {
    return ratio >= 4 ? std::exp2(std::floor(std::log2(std::min(std::sqrt(ratio), most)))) : 1;
  };

  // Overheads that are hidden now would come to light with more chunks.
  const double all_overheads_ms = std::max(
      overheads.ms, chunks * (profile.copy_latency_us + profile.launch_call_us) * ms_per_us);
  if (const double k = power_of_two(ends.ms / all_overheads_ms, 64); k > 1) {
    const double saved_ms = ends.ms * (1 - 1 / k);
    losses.by_cause[Cause::chunks_too_large] = {saved_ms, ends.operation};
    ends.ms = overheads.ms = 0;
    return {1 / k, saved_ms - all_overheads_ms * (k - 1)};
  }
  // A chunk that takes many steps has many operations, but cannot grow beyond its run.
  const double most = std::clamp(chunks / 16, 1.0, most_chunks(history.trace()));
  if (const double k = power_of_two(overheads.ms / ends.ms, most); k > 1) {
    return {k, overheads.ms * (1 - 1 / k) - std::exchange(ends.ms, 0) * (k - 1)};
  }
  ends.ms += std::exchange(overheads.ms, 0);
  return {};
}

std::vector<Finding> find_causes(Losses losses, const History& history, const Trace& replay,
                                 const Diagnosis& run) {
  const Resizing resizing = judge_chunk_size(losses, history);
  std::erase_if(losses.by_cause, [&](const auto& entry) {
    const double least =
        entry.first == Cause::fill_and_drain ? least_unavoidable_share : least_share;
    return entry.second.ms <= least * (run.total_ms - run.setup_ms);
  });
  if (losses.by_cause.empty()) return {};
  if (replay.captured)
    return plain_cuda_findings(losses.by_cause, history, replay, resizing.gain_ms);

  const double replay_ms = extent(simulate(replay, history.profile())).length();
  std::vector<Finding> findings;
  for (const auto& [cause, loss] : losses.by_cause) {
    const bool of_size = cause == Cause::chunks_too_small || cause == Cause::chunks_too_large;
    double gain_ms = of_size ? resizing.gain_ms
                             : replay_ms - ms_without({{cause, loss.operation}}, replay, history);
    // An allocation or a wait inside a stage's own call is not an operation of the trace, so the
    // replay lacks it already. Its cost shows as the time by which the run is longer than the
    // replay.
    if (cause == Cause::blocked_host) gain_ms += std::clamp(run.total_ms - replay_ms, 0.0, loss.ms);
    // Every run ends by waiting for its last slots and staging its totals, which nothing can cure.
    const bool may_be_the_end = cause == Cause::slow_staging || cause == Cause::too_few_slots;
    if (may_be_the_end && gain_ms < 0.01 * loss.ms) continue;
    findings.push_back({.cause = cause,
                        .cost_ms = loss.ms,
                        .gain_ms = std::clamp(gain_ms, 0.0, run.total_ms - run.floor_ms),
                        .chunk_factor = of_size ? resizing.factor : 1});
    put_in_words(findings.back(), history[loss.operation]);
  }
  return findings;
}

}  // namespace

Diagnosis diagnose(const Trace& timed, const Profile& profile, std::optional<double> floor_ms) {
  if (timed.times == Trace::Times::none) {
    throw InputError("a trace with no times cannot be diagnosed; simulate it first");
  }
  if (floor_ms && !(*floor_ms >= 0 && std::isfinite(*floor_ms))) {
    throw InputError(fmt::format("the floor is {} ms; give a time, or none", *floor_ms));
  }
  profile.check();
  const History history(timed, profile);
  const Trace replay = timed.captured ? timed : with_own_costs(history);
  const Load load = heaviest_load(replay, profile);

  Diagnosis result{.simulated = timed.times == Trace::Times::simulated,
                   .total_ms = extent(timed).length(),
                   .floor_ms = floor_ms.value_or(load.floor_ms(profile)),
                   .engines = engine_uses(history),
                   .dropped = timed.dropped};
  if (timed.operations.empty()) return result;
  // The shares of kernels that ran side by side are estimates, and can add up to too much.
  if (timed.captured && !floor_ms) result.floor_ms = std::min(result.floor_ms, result.total_ms);
  if (load.floor_ms(profile) > 0) {
    result.best_speedup = (load.serial_ms(profile) + room_ms(replay)) / load.floor_ms(profile);
    if (result.best_speedup < least_speedup) {
      result.dominant_engine = engine_name(heaviest_engine(load, profile), profile);
    }
  }
  result.critical_path = critical_path(history);
  const double turns_ms =
      std::min(floor_added_by_turns(replay, profile), result.total_ms - result.floor_ms);
  if (turns_ms >= least_share * result.total_ms) result.turns_ms = turns_ms;
  Losses losses = split_losses(history, result.floor_ms + result.turns_ms);
  result.setup_ms = losses.setup_ms;
  result.findings = find_causes(std::move(losses), history, replay, result);
  result.other_ms = result.total_ms - result.floor_ms - result.turns_ms - result.setup_ms;
  for (const Finding& finding : result.findings) result.other_ms -= finding.cost_ms;
  result.other_ms = std::max(0.0, result.other_ms);
  for (Finding& finding : find_repeated_uploads(history, replay, least_share * result.total_ms))
    result.findings.push_back(std::move(finding));
  std::ranges::sort(result.findings, std::greater(), &Finding::cost_ms);
  return result;
}

}  // namespace sluice
