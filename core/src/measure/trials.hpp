#pragma once

#include <cstdint>
#include <vector>

#include <sluice/measure/sweep.hpp>

#include "measure/workload_runner.hpp"

namespace sluice::detail {

/// Tries many schedules on one kind of memory. Only one is prepared at a time, since together they
/// might not fit the device.
class Trials {
 public:
  /// Borrows `runner`, and has it compute the expected result.
  Trials(WorkloadRunner& runner, Memory memory);

  /// The summary of the program's first plan under `schedule`, with `items` always set to the job's
  /// length.
  PlanSummary settle(const Schedule& schedule);

  /// Verifies, predicts and times the points, in turns. Returns the number of timed rounds.
  std::uint64_t run(const std::vector<Sweep::Point*>& points, std::uint64_t least_rounds);

 private:
  /// How long its run took; unset if it was refused.
  std::optional<double> warm_up(Sweep::Point& point);

  WorkloadRunner& runner_;
  Memory memory_;
  Trace baseline_;
};

}  // namespace sluice::detail
