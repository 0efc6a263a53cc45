#pragma once

#include "pipeline/analyse/pipeline_analysis.hpp"

namespace sluice::detail {

/// Fills in `steps` for each stage that iterates, and adds the channels that lie between its steps.
/// `in_order`: whether one device takes all of the job's chunks. Throws `InputError` for a stage
/// that cannot iterate.
void analyse_time_steps(PipelineAnalysis& analysis, bool in_order);

}  // namespace sluice::detail
