#include "measure/trials.hpp"

#include <sluice/error.hpp>
#include <sluice/model/simulate.hpp>

#include "measure/simulation_limit.hpp"

namespace sluice::detail {

void Trials::run_baseline() {
  Steps steps = runner_.prepare(runner_.baseline(), memory_);
  check_can_simulate(runner_.runtime(), steps);
  runner_.expect(steps, memory_);
  baseline_.emplace();
  if (runner_.simulated()) return;
  // A kernel's first launch loads it, which is no part of its cost.
  runner_.run(steps);
  baseline_ = runner_.trace(steps);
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

std::optional<Steps> Trials::prepare(Sweep::Point& point) {
  try {
    return runner_.prepare(point.schedule, memory_);
  } catch (const InputError& error) {
    point.problem = error.what();
  } catch (const OutOfMemory& error) {
    point.problem = error.what();
  }
  return {};
}

std::optional<double> Trials::warm_up(Sweep::Point& point) {
  std::optional<Steps> prepared = prepare(point);
  if (!prepared) return {};
  Steps& steps = *prepared;
  point.problem = runner_.check(memory_, [&] { runner_.run(steps); });
  Trace trace = runner_.trace(steps);
  const double ms = extent(trace).length();
  if (!runner_.simulated()) {
    trace = simulate(with_measured_costs(std::move(trace), *baseline_), runner_.profile());
  }
  if (trace.dropped == 0) point.predicted_ms = extent(trace).length();
  return ms;
}

std::uint64_t Trials::run(const std::vector<Sweep::Point*>& points, std::uint64_t least_rounds) {
  // A point that is too long to simulate ends the whole measurement, so look for one first.
  if (runner_.simulated()) {
    for (Sweep::Point* const point : points) {
      if (const auto steps = prepare(*point)) check_can_simulate(runner_.runtime(), *steps);
    }
  }
  if (!baseline_) run_baseline();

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
      return runner_.clock(steps);
    });
  }
  const std::uint64_t rounds = runner_.rounds(round_ms, least_rounds);
  const std::vector<Timing> times = interleave(timed, rounds);
  for (std::size_t i = 0; i < times.size(); ++i) accepted[i]->time = times[i];
  return rounds;
}

}  // namespace sluice::detail
