#include <fmt/format.h>

#include <optional>

#include "logging.hpp"
#include "pipeline/analyse/lengths.hpp"
#include "pipeline/prepare/automatic_schedule.hpp"
#include "pipeline/prepare/chunk_bounds.hpp"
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
    if (prepared_ && bytes == planned_bytes_ && prepared_->memory.unchanged(prepared_->analysis)) {
      return;
    }
    unprepare();
    runtime->begin_plan();
    prepared_.emplace(with_input_bytes(spec_, bytes), schedule_, *runtime,
                      std::exchange(kept_, {}));
    planned_bytes_ = bytes;
    const SettledSchedule& settled = prepared_->settled;
    log(LogLevel::debug, fmt::format("planned {}: chunks of {} items, depth {}",
                                     to_string(settled.layout), settled.chunk, settled.depth));
  }

  Result run(Executor& executor, const RunOptions& options) override {
    return TaskFeeder(*prepared_, executor, options).run();
  }

  PlanSummary summary() const override {
    const PipelineAnalysis& analysis = prepared_->analysis;
    const SettledSchedule& settled = prepared_->settled;
    PlanSummary summary{
        .schedule = schedule_,
        .reason = settled.reason,
        .items = analysis.items,
        .chunks = count_chunks(analysis, settled, prepared_->footprint),
        .devices = settled.devices,
        .device_bytes = prepared_->footprint.bytes.device,
        .pinned_bytes = prepared_->footprint.bytes.host + settled.rings.bytes() * settled.devices,
        .steps = describe(prepared_->actions, analysis, prepared_->memory, settled)};
    Schedule& filled_in = summary.schedule;
    filled_in.layout = settled.layout;
    filled_in.chunk = settled.chunk;
    filled_in.depth = settled.depth;
    if (by_chunk(settled.layout) || settled.streams > 1) filled_in.streams = settled.streams;
    filled_in.staging = settled.staging;
    filled_in.ramp = settled.ramp;
    return summary;
  }

  PipelineSpec* edit() override {
    unprepare();
    return &spec_;
  }

 private:
  void unprepare() {
    if (prepared_) kept_ = prepared_->slots.release();
    prepared_.reset();
  }

  PipelineSpec spec_;
  const Schedule schedule_;
  std::vector<std::uint64_t> planned_bytes_;
  std::optional<PreparedPipeline> prepared_;
  std::optional<Slots::OnDevices> kept_;
};

}  // namespace

std::shared_ptr<Runnable> prepare_pipeline(std::shared_ptr<RuntimeState> runtime,
                                           const PipelineSpec& job, const Schedule& schedule) {
  return std::make_shared<RunnablePipeline>(std::move(runtime), job, schedule);
}

}  // namespace sluice::detail
