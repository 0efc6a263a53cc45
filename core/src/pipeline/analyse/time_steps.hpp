#pragma once

#include "pipeline/analyse/pipeline_analysis.hpp"

namespace sluice::detail {

/// The indices into `StageSpec::uses` of the first channel that a stage reads and of the first that
/// it writes. Either is the number of its uses if there is none.
std::size_t first_read(const StageSpec& stage);
std::size_t first_written(const StageSpec& stage);

/// Fills in `steps` for each stage that iterates, and adds the channels that lie between its steps.
/// `in_order`: whether one device takes all of the job's chunks. Throws `InputError` for a stage
/// that cannot iterate.
void analyse_time_steps(PipelineAnalysis& analysis, bool in_order);

}  // namespace sluice::detail
