#pragma once

#include <cstdint>
#include <string>

#include <sluice/pipeline/schedule.hpp>

#include "pipeline/prepare/settled_schedule.hpp"

namespace sluice::detail {

/// A choice of the automatic schedule, with its reason in words for the user.
template <class T>
struct Reasoned {
  T value;
  std::string reason;
};

/// What the automatic schedule chose before it was fitted to the budgets.
struct Wanted {
  Reasoned<std::uint64_t> chunk;
  /// The reason is empty where it is only that the job has one chunk.
  Reasoned<Layout> layout;
};

/// Why a job runs as it has been settled. A reason for what was wanted is given only if it still
/// holds: a budget may have cut the one chunk that was wanted, or left only one slot.
std::string explain(const SettledSchedule& settled, const Wanted& wanted, const Schedule& asked,
                    const PipelineAnalysis& analysis);

}  // namespace sluice::detail
