#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <sluice/pipeline/plan.hpp>

#include "pipeline/analyse/kept_uses.hpp"
#include "pipeline/passes/cutting.hpp"

namespace sluice::detail {

/// How a job is run: as one pass, or for one that iterates, maybe as several in turn.
struct Passes {
  Cut cut;
  /// Of each pass. Its budget leaves out what waits on the device between passes.
  Schedule schedule;
  /// For a job that iterates: the most steps that a stage takes in a pass, and why.
  std::optional<std::uint64_t> steps_per_pass{};
  std::string reason{};
  /// For several passes: what the whole job does with its kept arrays.
  std::vector<KeptUse> kept{};
};

/// Chooses the steps of a pass, from the cost of a step, the link and the budget. Throws as
/// `settle_schedule` does.
Passes choose_passes(PipelineSpec job, const Schedule& schedule,
                     const std::shared_ptr<RuntimeState>& runtime);

/// Turns the summary of the first pass into that of all.
void add_later_passes(PlanSummary& summary, const Passes& passes, RuntimeState& runtime);

}  // namespace sluice::detail
