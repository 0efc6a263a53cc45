#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include <sluice/error.hpp>

#include "pipeline/prepare/automatic_schedule.hpp"

namespace sluice::detail {

/// The bytes of a job that will pass through the ring.
struct Staged {
  std::uint64_t up = 0;
  std::uint64_t down = 0;
};

/// A job does not fit one of its budgets.
class BudgetError : public InputError {
 public:
  BudgetError(std::string message, Side short_side, std::uint64_t needed)
      : InputError(std::move(message)), side(short_side), bytes(needed) {}

  Side side;
  /// The least budget that would do.
  std::uint64_t bytes;
};

/// The memory that each device or the host has to give. The query is slow.
std::uint64_t available(RuntimeState& runtime, Side side);

/// Sets the budgets, streams and rings of `settled`, and shrinks its chunk and depth to fit, where
/// `schedule` left them open. Throws `BudgetError` if nothing fits.
void fit_budgets(const PipelineAnalysis& analysis, const UserMemory& memory,
                 const Schedule& schedule, Staged staged, RuntimeState& runtime,
                 SettledSchedule& settled);

}  // namespace sluice::detail
