#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "logging.hpp"
#include "pipeline/analyse/input_stages.hpp"
#include "pipeline/analyse/lengths.hpp"
#include "pipeline/passes/passes.hpp"
#include "pipeline/prepare/chunk_bounds.hpp"
#include "pipeline/prepare/kept_shares.hpp"
#include "pipeline/progress.hpp"
#include "pipeline/run/task_feeder.hpp"
#include "pipeline/runnable.hpp"

namespace sluice::detail {
namespace {

class RunnablePipeline final : public Runnable {
 public:
  RunnablePipeline(std::shared_ptr<RuntimeState> shared, PipelineSpec spec,
                   const Schedule& schedule)
      : Runnable(std::move(shared)), spec_(std::move(spec)), schedule_(schedule) {
    refresh();
  }

  void refresh() override {
    const std::vector<std::uint64_t> bytes = present_bytes(spec_);
    if (passes_ && bytes == planned_bytes_ &&
        (!prepared_ || prepared_->memory.unchanged(prepared_->analysis))) {
      if (!prepared_) prepare(passes_->cut.passes.front().spec);
      return;
    }
    forget_passes();
    runtime->begin_plan();
    passes_ = choose_passes(with_plain_inputs(with_input_bytes(spec_, bytes)), schedule_, runtime);
    planned_bytes_ = bytes;
    prepare(passes_->cut.passes.front().spec);
  }

  Result run(const std::stop_source& stop, const RunOptions& options) override {
    if (passes_->cut.passes.size() == 1) return run_prepared(stop, options);
    std::vector<std::shared_ptr<KeptArray>> half_done;
    try {
      Result result = run_passes(stop, options, half_done);
      end_passes(half_done, true);
      return result;
    } catch (...) {
      end_passes(half_done, false);
      throw;
    }
  }

  std::vector<KeptArray::Hold> hold_kept() const override {
    std::vector<KeptArray::Hold> holds;
    for (const KeptUse& kept :
         passes_->cut.passes.size() > 1 ? passes_->kept : prepared_->memory.kept)
      holds.emplace_back(kept.array, kept.use.writes());
    return holds;
  }

  PlanSummary summary() const override {
    const PipelineAnalysis& analysis = prepared_->analysis;
    const SettledSchedule& settled = prepared_->settled;
    const Footprint& footprint = prepared_->footprint;
    PlanSummary summary{
        .schedule = schedule_,
        .reason = settled.reason,
        .items = analysis.items,
        .chunks = count_chunks(analysis, settled, footprint),
        .devices = settled.devices,
        .device_bytes = std::max(footprint.bytes.device, analysis.spec.among_passes.block_bytes),
        .pinned_bytes = footprint.bytes.host + settled.rings.bytes() * settled.devices,
        .steps = describe(prepared_->actions, analysis, prepared_->memory, settled, footprint)};
    Schedule& filled_in = summary.schedule;
    filled_in.layout = settled.layout;
    filled_in.chunk = settled.chunk;
    filled_in.depth = settled.depth;
    if (by_chunk(settled.layout) || settled.streams > 1) filled_in.streams = settled.streams;
    filled_in.staging = settled.staging;
    filled_in.ramp = settled.ramp;
    if (settled.kept_chunk > settled.chunk) filled_in.kept_chunk = settled.kept_chunk;
    add_later_passes(summary, *passes_, *runtime);
    for (const auto& array : kept_arrays()) {
      const auto layout = array->layout();
      summary.kept.push_back({array->name(), array->bytes(), layout ? layout->kept_bytes() : 0});
      if (layout && array->options.within_plan_budget)
        summary.device_bytes += layout->largest_block();
    }
    return summary;
  }

  PipelineSpec* edit() override {
    forget_passes();
    return &spec_;
  }

  bool replace_values(Id resident, const std::shared_ptr<const Bytes>& values) override {
    ResidentSpec& old = spec_.residents.at(index_in(spec_, resident));
    if (old.kept || old.bytes() != values->size()) return false;
    old.initial = values;
    if (prepared_) prepared_->analysis.spec.residents[resident.index].initial = values;
    if (!passes_) return true;
    for (Pass& pass : passes_->cut.passes) pass.spec.residents[resident.index].initial = values;
    return true;
  }

  std::vector<std::shared_ptr<KeptArray>> kept_arrays() const override {
    std::vector<std::shared_ptr<KeptArray>> arrays;
    const auto add = [&](const std::shared_ptr<KeptArray>& array) {
      if (array && std::ranges::count(arrays, array) == 0) arrays.push_back(array);
    };
    for (const InputSpec& input : spec_.inputs) add(input.kept);
    for (const ResidentSpec& resident : spec_.residents) add(resident.kept);
    for (const OutputSpec& output : spec_.outputs) add(output.kept);
    if (passes_) std::ranges::for_each(passes_->cut.waiting, add);
    return arrays;
  }

 private:
  /// `like_last`: it differs from the pass before only in its steps.
  void prepare(const PipelineSpec& pass, bool like_last = false) {
    unprepare();
    // A pool keeps to the pinned budget, but those of several devices together do not.
    const std::size_t devices = runtime->devices().size();
    if (passes_->cut.passes.size() > 1 && !like_last && schedule_.pinned_memory && devices > 1) {
      for (std::size_t device = 0; device < devices; ++device)
        runtime->on(device).pinned_pool.trim();
    }
    prepared_.emplace(pass, passes_->schedule, *runtime, std::exchange(on_devices_, {}));
    const SettledSchedule& settled = prepared_->settled;
    log(LogLevel::debug, fmt::format("planned {}: chunks of {} items, depth {}",
                                     to_string(settled.layout), settled.chunk, settled.depth));
  }

  void unprepare() {
    if (prepared_) on_devices_ = prepared_->slots.release();
    prepared_.reset();
  }

  void forget_passes() {
    unprepare();
    passes_.reset();
  }

  Result run_prepared(const std::stop_source& stop, const RunOptions& options) {
    prepared_->executor.begin(stop);
    return TaskFeeder(*prepared_, options).run();
  }

  /// One pass is prepared at a time, so that each can have the whole budget. `half_done` gets
  /// the arrays that hold the result of an earlier pass.
  Result run_passes(const std::stop_source& stop, const RunOptions& options,
                    std::vector<std::shared_ptr<KeptArray>>& half_done) {
    std::uint64_t count = 0;
    for (const Pass& pass : passes_->cut.passes) count += pass.repeats;
    RepeatedProgress progress(options, count);
    Result result;
    for (const auto& [first, repeats] : passes_->cut.passes) {
      PipelineSpec pass = first;
      for (std::uint64_t i = 0; i < repeats; ++i) {
        if (progress.begun() != 0) prepare(pass, i != 0);
        const std::uint64_t chunks = result.chunks;
        result = run_prepared(stop, progress.next());
        result.chunks += chunks;
        if (i == 0 && &first != &passes_->cut.passes.back().spec)
          half_done.push_back(pass.outputs.front().kept);
        pass.stages.back().first_step += pass.stages.back().steps;
      }
    }
    return result;
  }

  /// No single pass knows all that has happened to the kept arrays.
  void end_passes(const std::vector<std::shared_ptr<KeptArray>>& half_done, bool succeeded) {
    unprepare();
    for (const auto& array : passes_->cut.waiting) array->reset(true);
    for (const KeptUse& kept : passes_->kept) {
      const bool holds_a_pass = std::ranges::count(half_done, kept.array) != 0;
      if (kept.overwritten || (holds_a_pass && !succeeded)) kept.array->reset(succeeded);
    }
  }

  PipelineSpec spec_;
  const Schedule schedule_;
  std::vector<std::uint64_t> planned_bytes_;
  std::optional<Passes> passes_;
  /// The first pass, except during a run.
  std::optional<PreparedPipeline> prepared_;
  std::optional<Slots::OnDevices> on_devices_;
};

}  // namespace

std::shared_ptr<Runnable> prepare_pipeline(std::shared_ptr<RuntimeState> runtime,
                                           const PipelineSpec& job, const Schedule& schedule) {
  return std::make_shared<RunnablePipeline>(std::move(runtime), job, schedule);
}

}  // namespace sluice::detail
