#pragma once

#include "pipeline/analyse/pipeline_analysis.hpp"

namespace sluice::detail {

/// Works backwards from the last stage, to set how far each stage reaches and what room each
/// channel needs. Throws `InputError` for a stage that cannot compute a halo.
void add_up_halos(PipelineAnalysis& analysis);

}  // namespace sluice::detail
