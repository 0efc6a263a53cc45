#pragma once

// Inputs that are more than bytes to be copied become stages, so that the planner need not know of
// them.

#include <sluice/pipeline/detail/spec.hpp>

#include "pipeline/analyse/rates.hpp"

namespace sluice::detail {

/// An input that is stored as float16 becomes one of 16 bits, and a map that widens it. An input of
/// unknown length becomes a source. This comes before anything asks for the job's length.
PipelineSpec with_plain_inputs(PipelineSpec spec);

/// An input that cannot seek is treated as a source: it is read once, in order, on a thread of its
/// own, and each chunk takes its halo from the slot of the chunk before.
void turn_ordered_inputs_into_sources(PipelineSpec& spec, const JobRates& rates);

}  // namespace sluice::detail
