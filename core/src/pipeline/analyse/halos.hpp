#pragma once

#include "pipeline/analyse/pipeline_analysis.hpp"

namespace sluice::detail {

/// Works backwards from the last stage, to set how many items beyond its chunk each stage computes,
/// and how much room for a halo each channel needs. Throws `InputError` for a stage that cannot
/// compute a halo.
void add_up_halos(PipelineAnalysis& analysis);

}  // namespace sluice::detail
