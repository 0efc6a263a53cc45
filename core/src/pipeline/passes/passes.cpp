#include "pipeline/passes/passes.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "pipeline/analyse/item_costs.hpp"
#include "pipeline/prepare/budget.hpp"
#include "pipeline/prepare/chunk_bounds.hpp"

namespace sluice::detail {
namespace {

/// A byte should cross the link as seldom as it can, so more passes are chosen only where they save
/// a time that shows.
bool is_about_as_quick(double ms, double best_ms) { return ms <= 1.02 * best_ms + 25; }

/// A pass, settled but with no memory.
struct PassOutline {
  PassOutline(const PipelineSpec& spec, const Schedule& schedule, RuntimeState& runtime)
      : analysis(spec, runtime.backend().kind(), takes_one_device(schedule, runtime)),
        memory(analysis, runtime.backend()),
        settled(settle_schedule(analysis, memory, schedule, runtime)),
        footprint(analysis, memory, settled) {}

  const PipelineAnalysis analysis;
  const UserMemory memory;
  const SettledSchedule settled;
  const Footprint footprint;
};

/// A way to run the job that fits its budgets.
struct Candidate {
  std::uint64_t steps;
  /// Whether the values stay on the device between passes.
  bool waits_on_device;
  double ms = 0;
  /// For a single pass: the time of its busiest engine, and whether it has only one chunk.
  double least_ms = 0;
  bool one_chunk = false;
};

void add_time(Candidate& candidate, const PassOutline& pass, const ItemCosts& costs,
              double repeats) {
  const auto chunk = static_cast<double>(pass.settled.chunk);
  const double items = static_cast<double>(pass.analysis.items.value_or(0)) / pass.settled.devices;
  const double chunks = std::ceil(items / chunk);
  const double work_ms = items * (costs.kernel_ms + costs.host_ms) + (chunks - 1) * costs.chunk_ms;
  const double others =
      costs.up_ms + costs.down_ms + costs.kernel_ms + costs.host_ms - costs.slowest_ms();
  // A ramp shortens the fill and the drain.
  const double at_ends = pass.settled.ramp ? static_cast<double>(pass.settled.least_chunk) : chunk;
  candidate.ms += repeats * (std::max({items * costs.up_ms, items * costs.down_ms, work_ms}) +
                             others * at_ends);
  candidate.least_ms = items * costs.slowest_ms();
  candidate.one_chunk = chunks <= 1;
}

class PassChooser {
 public:
  PassChooser(const PipelineSpec& job, const Schedule& schedule,
              const std::shared_ptr<RuntimeState>& runtime)
      : job_(job),
        schedule_(schedule),
        runtime_(runtime),
        analysis_(job, runtime->backend().kind()),
        memory_(analysis_, runtime->backend()),
        all_steps_(std::ranges::max(job.stages, {}, &StageSpec::steps).steps) {}

  Passes choose() {
    if (const auto asked = schedule_.steps_per_pass) {
      const std::uint64_t steps = std::min<std::uint64_t>(*asked, all_steps_);
      consider(steps);
      if (!can_cut_) consider(all_steps_);
      return best(can_cut_ ? "the steps of a pass are as asked"
                           : "the job cannot be read again, so all steps take one pass");
    }
    consider(all_steps_);
    const bool sync = schedule_.layout == Layout::sync;
    if (!candidates_.empty()) {
      const Candidate& single = candidates_.front();
      if (sync ? single.one_chunk : is_about_as_quick(single.ms, single.least_ms)) return best("");
    }
    if (const auto overlapped = sync ? passes_of_overlap() : std::nullopt) {
      // The baseline makes the passes that overlap would, so that overlap is all that differs.
      candidates_.clear();
      consider(*overlapped->steps_per_pass);
      if (!candidates_.empty()) return best(overlapped->reason);
      consider(all_steps_);
    }
    for (std::uint64_t steps = all_steps_; steps > 1 && can_cut_;) {
      // About a quarter fewer each time, and evenly shared among the passes.
      steps = divide_up(all_steps_, divide_up(all_steps_, steps - divide_up(steps, 4)));
      consider(steps);
    }
    return best("");
  }

 private:
  std::optional<Passes> passes_of_overlap() const {
    Schedule overlapped = schedule_;
    overlapped.layout.reset();
    try {
      return PassChooser(job_, overlapped, runtime_).choose();
    } catch (const BudgetError&) {
      return {};
    }
  }

  /// Only the numbers are kept, since passes may have taken host memory to wait in.
  void consider(std::uint64_t steps) {
    for (const bool waits_on_device : {true, false}) {
      Candidate candidate{steps, waits_on_device};
      if (std::optional<Passes> passes = cut_for(candidate); passes && fits(*passes, candidate))
        candidates_.push_back(candidate);
    }
  }

  std::optional<Passes> cut_for(const Candidate& candidate) {
    Passes passes{.cut = {{{job_}}}, .schedule = schedule_, .steps_per_pass = candidate.steps};
    if (candidate.steps == all_steps_)
      return candidate.waits_on_device ? std::nullopt : std::optional(passes);

    const std::uint64_t each = candidate.waits_on_device ? waiting_bytes() : 0;
    std::optional<Cut> cut = cut_into_passes(job_, analysis_, candidate.steps, each, runtime_);
    can_cut_ = cut.has_value();
    if (!cut) return {};
    passes.cut = std::move(*cut);
    if (!candidate.waits_on_device) return passes;
    const std::uint64_t waiting = each * passes.cut.waiting.size();
    const std::uint64_t budget = schedule_.device_memory ? std::uint64_t{*schedule_.device_memory}
                                                         : available(*runtime_, Side::device);
    if (waiting == 0 || waiting >= budget) return {};
    passes.schedule.device_memory = budget - waiting;
    return passes;
  }

  /// What each device needs for all of a stage's result to wait there. Chunks may not share out
  /// evenly among several.
  std::uint64_t waiting_bytes() const {
    std::uint64_t bytes = 0;
    for (const StageSpec& stage : job_.stages) {
      if (!stage.iterates) continue;
      const ChannelSpec& result = job_.channels[stage.uses[first_written(stage)].id.index];
      bytes = std::max(bytes, checked_product(result.items_in(analysis_.length.value_or(0)),
                                              result.item_bytes(), "the job"));
    }
    return takes_one_device(schedule_, *runtime_)
               ? bytes
               : std::min(bytes, divide_up(2 * bytes, runtime_->devices().size()));
  }

  /// Settles each pass, for the candidate's time and the size of the block that they share.
  bool fits(Passes& passes, Candidate& candidate) {
    const bool waits_on_device = candidate.waits_on_device;
    std::vector<Pass>& all = passes.cut.passes;
    std::uint64_t block_bytes = 0;
    std::optional<BudgetError> refusal;
    for (const Pass& pass : all) {
      try {
        const PassOutline outline(pass.spec, passes.schedule, *runtime_);
        ItemCosts costs(outline.analysis, outline.memory, runtime_->profile);
        if (waits_on_device && &pass != &all.front()) costs.up_ms = 0;
        if (waits_on_device && &pass != &all.back()) costs.down_ms = 0;
        add_time(candidate, outline, costs, static_cast<double>(pass.repeats));
        block_bytes = std::max(
            {block_bytes, outline.footprint.bytes.device, outline.settled.least_device_bytes});
      } catch (const BudgetError& error) {
        // The budget that a refusal names must do for every pass.
        const auto need = [](const BudgetError& of) {
          return std::pair(of.side == Side::device, of.bytes);
        };
        if (!refusal || need(error) > need(*refusal)) refusal = error;
      }
    }
    for (Pass& pass : all) pass.spec.among_passes.block_bytes = all.size() > 1 ? block_bytes : 0;
    if (refusal && !waits_on_device) refusal_ = refusal;
    return !refusal;
  }

  /// The candidates come with the fewest passes first.
  Passes best(std::string reason) {
    if (candidates_.empty()) throw_refusal();
    const double best_ms = std::ranges::min(candidates_, {}, &Candidate::ms).ms;
    Candidate chosen = *std::ranges::find_if(
        candidates_, [&](const Candidate& one) { return is_about_as_quick(one.ms, best_ms); });
    std::optional<Passes> cut = cut_for(chosen);
    if (!cut || !fits(*cut, chosen))
      throw OutOfMemory(
          "the device's free memory shrank while the job was planned; try again, or set a budget");
    Passes passes = std::move(*cut);
    if (reason.empty()) {
      reason =
          passes.steps_per_pass == all_steps_
              ? "all steps take one pass"
              : "more steps in a pass would make the halos too long for the budget, or too costly";
    }
    passes.reason = std::move(reason);
    passes.kept = memory_.kept;
    return passes;
  }

  [[noreturn]] void throw_refusal() const {
    std::string message = refusal_->what();
    if (!can_cut_) {
      message +=
          ". All steps must take one pass, since the job is split among ranks or its sources "
          "cannot be read again";
    } else if (schedule_.steps_per_pass.value_or(1) > 1) {
      message += ", or take fewer steps in a pass (--steps-per-pass)";
    }
    throw BudgetError(message, refusal_->side, refusal_->bytes);
  }

  const PipelineSpec& job_;
  const Schedule& schedule_;
  const std::shared_ptr<RuntimeState>& runtime_;
  const PipelineAnalysis analysis_;
  const UserMemory memory_;
  const std::uint64_t all_steps_;
  bool can_cut_ = true;
  std::vector<Candidate> candidates_;
  /// Of the latest candidate that did not fit, which had the fewest steps.
  std::optional<BudgetError> refusal_;
};

}  // namespace

Passes choose_passes(PipelineSpec job, const Schedule& schedule,
                     const std::shared_ptr<RuntimeState>& runtime) {
  check(schedule);
  if (std::ranges::any_of(job.stages, [](const StageSpec& stage) { return stage.steps > 1; }))
    return PassChooser(job, schedule, runtime).choose();
  Passes passes{.cut = {}, .schedule = schedule};
  passes.cut.passes.push_back({std::move(job)});
  return passes;
}

void add_later_passes(PlanSummary& summary, const Passes& passes, RuntimeState& runtime) {
  if (!passes.steps_per_pass) return;
  summary.schedule.steps_per_pass = passes.steps_per_pass;
  summary.reason = passes.reason + "; " + summary.reason;
  for (const auto& array : passes.cut.waiting) {
    if (const auto layout = array->layout()) summary.device_bytes += layout->largest_block();
  }

  Schedule& filled_in = summary.schedule;
  for (const auto& [spec, repeats] : std::span(passes.cut.passes).subspan(1)) {
    const PassOutline pass(spec, passes.schedule, runtime);
    const SettledSchedule& settled = pass.settled;
    summary.passes += repeats;
    *summary.chunks += repeats * *count_chunks(pass.analysis, settled, pass.footprint);
    summary.devices = std::max(summary.devices, settled.devices);
    // The pool may still hold the pinned memory of the passes before.
    summary.pinned_bytes = std::min(
        summary.pinned_bytes + pass.footprint.bytes.host + settled.rings.bytes() * settled.devices,
        std::uint64_t{passes.schedule.pinned_memory.value_or(Sink::unlimited)});
    // A schedule that is filled in must fit every pass.
    filled_in.chunk = std::min<std::uint64_t>(*filled_in.chunk, settled.chunk);
    filled_in.depth = std::min<std::uint64_t>(*filled_in.depth, settled.depth);
  }
}

}  // namespace sluice::detail
