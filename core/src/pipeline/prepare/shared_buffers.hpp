#pragma once

#include <cstddef>
#include <vector>

#include "pipeline/analyse/places.hpp"

namespace sluice::detail {

/// Groups the channels that need a buffer in each slot on one side, given their `places` there. The
/// channels of a group share one buffer, since their lives within a chunk do not meet. The groups
/// do not depend on the chunk size.
std::vector<std::vector<std::size_t>> share_buffers(const PipelineAnalysis& analysis, Side side,
                                                    const std::vector<Place>& places);

}  // namespace sluice::detail
