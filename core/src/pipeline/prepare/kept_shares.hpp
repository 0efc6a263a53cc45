#pragma once

// How kept arrays and a plan's slots share the device.

#include <cstdint>
#include <optional>

#include "pipeline/prepare/automatic_schedule.hpp"

namespace sluice::detail {

/// The bytes on each device of the kept arrays that count against the plan's budget.
struct KeptBytes {
  /// Of those whose share is settled.
  std::uint64_t held = 0;
  /// What the others would take to stay whole.
  std::uint64_t wanted = 0;
};

KeptBytes within_plan_budget(const PipelineAnalysis& analysis, const UserMemory& memory,
                             std::uint32_t devices);

/// The chunk size, in items, at which each chunk finds its part of the kept arrays in one place.
/// Unset if any size does.
std::optional<std::uint64_t> stripe_items(const PipelineAnalysis& analysis,
                                          const UserMemory& memory);

/// `SettledSchedule::kept_chunk`, once all else is settled.
std::uint64_t best_kept_chunk(const PipelineAnalysis& analysis, const UserMemory& memory,
                              const Schedule& schedule, SettledSchedule settled);

/// `settle_schedule`, which also gives the kept arrays their shares of the device and their memory,
/// where they have none yet.
SettledSchedule settle_with_kept(const PipelineAnalysis& analysis, const UserMemory& memory,
                                 const Schedule& schedule, RuntimeState& runtime);

}  // namespace sluice::detail
