#include "pipeline/prepare/prepared_pipeline.hpp"

#include <algorithm>

#include "pipeline/prepare/kept_shares.hpp"

namespace sluice::detail {
namespace {

bool has_own_launches(const PipelineSpec& spec) {
  return std::ranges::any_of(spec.stages, [](const StageSpec& stage) {
    return stage.kind == StageSpec::Kind::device && !stage.trusted;
  });
}

}  // namespace

PreparedPipeline::PreparedPipeline(const PipelineSpec& spec, const Schedule& schedule,
                                   RuntimeState& shared, std::optional<Slots::OnDevices> old)
    : runtime(shared),
      analysis(spec, shared.backend().kind(), takes_one_device(schedule, shared)),
      memory(analysis, shared.backend()),
      settled(settle_with_kept(analysis, memory, schedule, shared)),
      footprint(analysis, memory, settled),
      actions(actions_of(analysis, footprint)),
      placement(shared, settled.devices, settled.layout, settled.streams, has_own_launches(spec)),
      slots(analysis, settled, footprint, placement, shared, std::move(old)),
      executor(shared, placement),
      transfers(shared, executor, settled.devices, settled.staging, settled.rings,
                settled.budget.host),
      cuda_graph(placement, schedule.cuda_graph) {}

}  // namespace sluice::detail
