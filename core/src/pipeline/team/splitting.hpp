#pragma once

#include <string>

#include "pipeline/analyse/pipeline_analysis.hpp"

namespace sluice::detail {

/// Throws an `InputError` that names what keeps the job from being split among ranks.
void check_splittable(const PipelineSpec& job);

/// What ranks must agree on to be running the same job, as text for an error.
std::string outline(const PipelineAnalysis& analysis, Backend backend);

/// The job up to its last update of state, with no outputs.
PipelineSpec without_outputs(PipelineSpec job);

}  // namespace sluice::detail
