#pragma once

#include <cstdint>

#include <sluice/pipeline/schedule.hpp>

#include "pipeline/analyse/user_memory.hpp"
#include "pipeline/prepare/settled_schedule.hpp"
#include "pipeline/runtime_state.hpp"

namespace sluice::detail {

constexpr std::uint64_t default_device_budget = 1_GiB;
constexpr std::uint64_t default_pinned_budget = 256_MiB;

/// Throws `InputError` for a zero, for a count past its limit, and for fields that clash.
void check(const Schedule& schedule);

/// Whether each chunk has a stream for all of its work.
inline bool by_chunk(Layout layout) {
  return layout == Layout::depth_first || layout == Layout::breadth_first;
}

/// Whether all chunks go to one device.
inline bool takes_one_device(const Schedule& schedule, const RuntimeState& runtime) {
  return schedule.layout == Layout::sync || runtime.devices().size() == 1;
}

/// The automatic schedule: fills in what `schedule` leaves open, with no trial run of the job.
/// Throws `BudgetError`, with the size needed, if the job cannot fit its budgets.
SettledSchedule settle_schedule(const PipelineAnalysis& analysis, const UserMemory& memory,
                                const Schedule& schedule, RuntimeState& runtime);

}  // namespace sluice::detail
