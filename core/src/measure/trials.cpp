#include "measure/trials.hpp"

#include <sluice/error.hpp>
#include <sluice/model/simulate.hpp>

namespace sluice::detail {

Trials::Trials(WorkloadRunner& runner, Memory memory) : runner_(runner), memory_(memory) {
  Steps steps = runner.prepare(runner.baseline(), memory);
  runner.expect(steps, memory);
  if (runner.simulated()) return;
  // A kernel's first launch loads it, which is no part of its cost.
  runner.run(steps);
  baseline_ = runner.trace([&] { runner.run(steps); });
}

PlanSummary Trials::settle(const Schedule& schedule) {
  const std::vector<PlanSummary> plans = summaries(runner_.prepare(schedule, memory_));
  PlanSummary first = plans.empty() ? PlanSummary{.schedule = schedule} : plans.front();
  if (first.is_graph || !first.items) {
    const Program& program = runner_.program();
    first.items = (program.inputs.empty() ? program.outputs : program.inputs).front().items();
  }
  return first;
}

std::optional<double> Trials::warm_up(Sweep::Point& point) {
  Steps steps;
  try {
    steps = runner_.prepare(point.schedule, memory_);
  } catch (const InputError& error) {
    point.problem = error.what();
    return {};
  } catch (const OutOfMemory& error) {
    point.problem = error.what();
    return {};
  }
  point.problem = runner_.check(memory_, [&] { runner_.run(steps); });
  Trace trace = runner_.trace([&] { runner_.run(steps); });
  const double ms = extent(trace).length();
  if (!runner_.simulated()) {
    trace = simulate(with_measured_costs(std::move(trace), baseline_), runner_.profile());
  }
  if (trace.dropped == 0) point.predicted_ms = extent(trace).length();
  return ms;
}

std::uint64_t Trials::run(const std::vector<Sweep::Point*>& points, std::uint64_t least_rounds) {
  std::vector<Sweep::Point*> accepted;
  std::vector<std::function<double()>> timed;
  double round_ms = 0;
  for (Sweep::Point* const point : points) {
    const std::optional<double> ms = warm_up(*point);
    if (!ms) continue;
    round_ms += 2 * *ms;
    accepted.push_back(point);
    timed.emplace_back([this, point, ms] {
      if (runner_.simulated()) return *ms;
      Steps steps = runner_.prepare(point->schedule, memory_);
      // A plan's first run may allocate.
      runner_.run(steps);
      return wall_ms([&] { runner_.run(steps); });
    });
  }
  const std::uint64_t rounds = runner_.rounds(round_ms, least_rounds);
  const std::vector<Timing> times = interleave(timed, rounds);
  for (std::size_t i = 0; i < times.size(); ++i) accepted[i]->time = times[i];
  return rounds;
}

}  // namespace sluice::detail
