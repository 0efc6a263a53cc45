#pragma once

#include <cstdint>
#include <optional>

#include "pipeline/prepare/footprint.hpp"

namespace sluice::detail {

/// Where the chunk that starts at item `first` ends, in a job of known length with no lead.
std::uint64_t chunk_end(const PipelineAnalysis& analysis, const SettledSchedule& settled,
                        const Footprint& footprint, std::uint64_t first);

/// How many chunks a run will have. Unset for a job with a lead, where only the run can tell.
std::optional<std::uint64_t> count_chunks(const PipelineAnalysis& analysis,
                                          const SettledSchedule& settled,
                                          const Footprint& footprint);

}  // namespace sluice::detail
