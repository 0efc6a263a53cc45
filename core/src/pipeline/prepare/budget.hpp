#pragma once

#include <cstdint>

#include "pipeline/prepare/automatic_schedule.hpp"

namespace sluice::detail {

/// The bytes of a job that will pass through the ring.
struct Staged {
  std::uint64_t up = 0;
  std::uint64_t down = 0;
};

/// Sets the budgets, streams and rings of `settled`, and shrinks its chunk and depth to fit, where
/// `schedule` left them open. Throws `InputError`, with the size needed, if nothing fits.
void fit_budgets(const PipelineAnalysis& analysis, const UserMemory& memory,
                 const Schedule& schedule, Staged staged, RuntimeState& runtime,
                 SettledSchedule& settled);

}  // namespace sluice::detail
