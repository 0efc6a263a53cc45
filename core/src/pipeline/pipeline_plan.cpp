#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "logging.hpp"
#include "pipeline/planner.hpp"
#include "pipeline/runnable.hpp"

namespace sluice::detail {
namespace {

bool has_own_launches(const PipelineSpec& spec) {
  return std::ranges::any_of(spec.stages, [](const StageSpec& stage) {
    return stage.kind == StageSpec::Kind::device && !stage.trusted;
  });
}

class PipelinePlan final : public Runnable {
 public:
  PipelinePlan(std::shared_ptr<Resources> shared, PipelineSpec spec, const Schedule& schedule)
      : Runnable(std::move(shared)), spec_(std::move(spec)), schedule_(schedule) {
    refresh();
  }

  void refresh() override {
    if (prepared_ && prepared_->memory.unchanged(prepared_->flow, resources->backend())) return;
    prepared_.emplace(spec_, schedule_, *resources, std::exchange(kept_, {}));
    const Shape& shape = prepared_->choice.shape;
    log(LogLevel::debug, fmt::format("planned {}: chunks of {} items, depth {}",
                                     to_string(shape.layout), shape.chunk, shape.depth));
  }

  Result run(Executor& executor, const RunOptions& options) override {
    return Planner(*prepared_, executor, options).run();
  }

  PlanSummary summary() const override {
    const Flow& flow = prepared_->flow;
    const Choice& choice = prepared_->choice;
    const Shape& shape = choice.shape;
    PlanSummary summary{
        .schedule = schedule_,
        .reason = choice.reason,
        .items = flow.items,
        .chunks = count_chunks(),
        .devices = shape.devices,
        .device_bytes = prepared_->footprint.bytes.device,
        .pinned_bytes = prepared_->footprint.bytes.host + choice.rings.bytes() * shape.devices,
        .steps = describe(prepared_->actions, flow, prepared_->memory, shape)};
    Schedule& settled = summary.schedule;
    settled.layout = shape.layout;
    settled.chunk = shape.chunk;
    settled.depth = shape.depth;
    if (by_chunk(shape.layout) || shape.streams > 1) settled.streams = shape.streams;
    settled.staging = shape.staging;
    settled.ramp = shape.ramp;
    return summary;
  }

  PipelineSpec* edit() override {
    if (prepared_) kept_ = prepared_->slots.release();
    prepared_.reset();
    return &spec_;
  }

 private:
  std::optional<std::uint64_t> count_chunks() const {
    const Flow& flow = prepared_->flow;
    const Shape& shape = prepared_->choice.shape;
    if (flow.lead) return {};
    const bool ragged = std::ranges::any_of(
        flow.spec.inputs, [](const InputSpec& input) { return !input.offsets.empty(); });
    const std::uint64_t end = flow.first + *flow.items;
    std::uint64_t chunks = 0;
    for (std::uint64_t first = flow.first; first < end;) {
      const std::uint64_t size = chunk_end(flow, shape, prepared_->footprint, first) - first;
      // Between the ramps all chunks are whole, and there may be billions.
      const std::uint64_t whole = size == shape.chunk && !ragged ? (end - first) / size : 0;
      const std::uint64_t alike =
          std::max<std::uint64_t>(whole, 4 * shape.devices + 1) - 4 * shape.devices;
      chunks += alike;
      first += alike * size;
    }
    return chunks;
  }

  PipelineSpec spec_;
  const Schedule schedule_;
  std::optional<Prepared> prepared_;
  std::optional<Slots::OnDevices> kept_;
};

}  // namespace

Prepared::Prepared(const PipelineSpec& spec, const Schedule& schedule, Resources& shared,
                   std::optional<Slots::OnDevices> old)
    : resources(shared),
      flow(spec, shared.backend().kind()),
      memory(flow, shared.backend()),
      choice(choose(flow, memory, schedule, shared)),
      footprint(flow, memory, choice.shape, shared.backend().kind()),
      actions(actions_of(flow, footprint)),
      placement(shared, choice.shape.devices, choice.shape.layout, choice.shape.streams,
                has_own_launches(spec)),
      slots(flow, choice, footprint, placement, shared, std::move(old)),
      transfers(shared, choice.shape.devices, choice.shape.staging, choice.rings,
                choice.budget.host) {}

std::shared_ptr<Runnable> plan_pipeline(std::shared_ptr<Resources> resources,
                                        const PipelineSpec& job, const Schedule& schedule) {
  return std::make_shared<PipelinePlan>(std::move(resources), job, schedule);
}

}  // namespace sluice::detail
