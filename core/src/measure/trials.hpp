#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <sluice/measure/sweep.hpp>

#include "measure/workload_runner.hpp"

namespace sluice::detail {

/// Tries many schedules on one kind of memory. Only one is prepared at a time, since together they
/// might not fit the device.
class Trials {
 public:
  /// Borrows `runner`.
  Trials(WorkloadRunner& runner, Memory memory) : runner_(runner), memory_(memory) {}

  /// The summary of the program's first plan under `schedule`, with `items` always set to the job's
  /// length.
  PlanSummary settle(const Schedule& schedule);

  /// Verifies, predicts and times the points, in turns. Returns the number of timed rounds.
  std::uint64_t run(const std::vector<Sweep::Point*>& points, std::uint64_t least_rounds);

 private:
  /// Has the runner compute the expected result, and takes the kernels' times.
  void run_baseline();
  /// Unset if the point's schedule is refused; its `problem` then says why.
  std::optional<Steps> prepare(Sweep::Point& point);
  /// How long its run took; unset if it was refused.
  std::optional<double> warm_up(Sweep::Point& point);

  WorkloadRunner& runner_;
  Memory memory_;
  /// Unset until the first `run`, and empty where times are simulated.
  std::optional<Trace> baseline_;
};

}  // namespace sluice::detail
