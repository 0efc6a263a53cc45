#pragma once

#include <map>

#include "measure/diagnosis/history.hpp"

namespace sluice::detail {

struct Loss {
  double ms = 0;
  /// Losses are added up by the operations' names. This is an operation with the name that lost the
  /// most.
  OperationId operation = 0;
};

struct Losses {
  /// The losses add up to at most the time over the floor. Two causes are provisional until
  /// `judge_chunk_size` has weighed them: `fill_and_drain` holds all the time that smaller chunks
  /// would shorten, and `chunks_too_small` all the time that grows with the number of chunks.
  std::map<Cause, Loss> by_cause;
  /// How many operations the busiest engine ran.
  std::size_t operations = 0;
  /// How long the busiest engine stood idle for the host's set-up. It is no part of any loss.
  double setup_ms = 0;
};

double busy_ms(const History& history, const std::vector<OperationId>& engine);

/// Back from the last operation to end.
std::vector<OperationId> critical_path(const History& history);

/// The run is as long as its busiest engine's work and idle time together. Each idle moment goes
/// to what that engine's next operation was then waiting for.
Losses split_losses(const History& history, double floor_ms);

}  // namespace sluice::detail
