#include "measure/trials.hpp"

#include <sluice/error.hpp>
#include <sluice/model/simulate.hpp>

namespace sluice::detail {

Trials::Trials(Rig& rig, Memory memory) : rig_(rig), memory_(memory) {
  Steps steps = rig.prepare(rig.baseline(), memory);
  rig.expect(steps, memory);
  if (rig.simulated()) return;
  // A kernel's first launch loads it, which is no part of its cost.
  rig.run(steps);
  baseline_ = rig.trace([&] { rig.run(steps); });
}

PlanSummary Trials::settle(const Schedule& schedule) {
  const std::vector<PlanSummary> plans = summaries(rig_.prepare(schedule, memory_));
  PlanSummary first = plans.empty() ? PlanSummary{.schedule = schedule} : plans.front();
  if (first.is_graph || !first.items) {
    const Program& program = rig_.program();
    first.items = (program.inputs.empty() ? program.outputs : program.inputs).front().items();
  }
  return first;
}

std::optional<double> Trials::warm_up(Sweep::Point& point) {
  Steps steps;
  try {
    steps = rig_.prepare(point.schedule, memory_);
  } catch (const InputError& error) {
    point.problem = error.what();
    return {};
  } catch (const OutOfMemory& error) {
    point.problem = error.what();
    return {};
  }
  point.problem = rig_.check(memory_, [&] { rig_.run(steps); });
  Trace trace = rig_.trace([&] { rig_.run(steps); });
  const double ms = extent(trace).length();
  if (!rig_.simulated()) {
    trace = simulate(with_measured_costs(std::move(trace), baseline_), rig_.profile());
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
      if (rig_.simulated()) return *ms;
      Steps steps = rig_.prepare(point->schedule, memory_);
      // A plan's first run may allocate.
      rig_.run(steps);
      return wall_ms([&] { rig_.run(steps); });
    });
  }
  const std::uint64_t rounds = rig_.rounds(round_ms, least_rounds);
  const std::vector<Timing> times = interleave(timed, rounds);
  for (std::size_t i = 0; i < times.size(); ++i) accepted[i]->time = times[i];
  return rounds;
}

}  // namespace sluice::detail
