#pragma once

#include <map>

#include "measure/diagnosis/history.hpp"

namespace sluice::detail {

struct Loss {
  double ms = 0;
  /// An operation of the name that lost the most.
  OperationId operation = 0;
};

struct Losses {
  /// They add up to at most the time over the floor. Here `fill_and_drain` is all that shrinks
  /// with the chunks and `chunks_too_small` all that grows with their number, whatever their size.
  std::map<Cause, Loss> by_cause;
  /// How many operations the busiest engine ran.
  std::size_t operations = 0;
};

double busy_ms(const History& history, const std::vector<OperationId>& engine);

/// Back from the last operation to end.
std::vector<OperationId> critical_path(const History& history);

/// The run is as long as its busiest engine's work and idle time together. Each idle moment goes
/// to what that engine's next operation was then waiting for.
Losses split_losses(const History& history, double floor_ms);

}  // namespace sluice::detail
