#include <algorithm>

#include <sluice/error.hpp>
#include <sluice/measure/sweep.hpp>

#include "measure/trials.hpp"

namespace sluice {
namespace {

using Point = Sweep::Point;

std::vector<Schedule> other_chunks(const Schedule& from, std::uint64_t items) {
  std::vector<Schedule> others;
  for (const double factor : {0.125, 0.25, 0.5, 2.0, 4.0}) {
    const double chunk = factor * static_cast<double>(from.chunk.value_or(items));
    if (chunk < 1 || chunk >= 2 * static_cast<double>(items)) continue;
    others.push_back(from);
    others.back().chunk = static_cast<std::uint64_t>(chunk);
    if (from.layout == Layout::sync) others.back() = {.chunk = others.back().chunk};
  }
  return others;
}

std::vector<Schedule> other_layouts(const Schedule& from) {
  std::vector<Schedule> others{{.layout = Layout::zero_copy}};
  for (const int depth : {2, 3, 6})
    others.push_back(
        {.chunk = from.chunk, .depth = depth, .layout = Layout::engines, .ramp = from.ramp});
  others.push_back({.chunk = from.chunk, .layout = Layout::depth_first, .ramp = from.ramp});
  others.push_back(from);
  others.back().ramp = !from.ramp.value_or(false);
  return others;
}

/// `schedule`, overridden by each field that `fixed` sets.
Schedule under(Schedule schedule, const Schedule& fixed) {
  const auto keep = [&](auto... field) {
    ((schedule.*field = fixed.*field ? fixed.*field : schedule.*field), ...);
  };
  keep(&Schedule::chunk, &Schedule::depth, &Schedule::streams, &Schedule::layout,
       &Schedule::device_memory, &Schedule::pinned_memory, &Schedule::staging, &Schedule::ramp,
       &Schedule::split_rows, &Schedule::steps_per_pass, &Schedule::kept_chunk, &Schedule::pack,
       &Schedule::cuda_graph);
  return schedule;
}

/// The fastest of `others` if it beats `best` by more than the noise and by 1%; or else `best`.
Schedule challenge(detail::Trials& trials, const Schedule& best,
                   const std::vector<Schedule>& others, const Schedule& fixed) {
  std::vector<Point> points{{.schedule = best}};
  for (const Schedule& other : others) {
    const Schedule allowed = under(other, fixed);
    if (std::ranges::count(points, allowed, &Point::schedule) == 0) points.push_back({allowed});
  }
  std::vector<Point*> pointers(points.size());
  std::ranges::transform(points, pointers.begin(), [](Point& point) { return &point; });
  trials.run(pointers, 6);
  if (!points.front().time) throw Error("tuning failed: " + points.front().problem);

  double best_gain = 1.01;
  const Point* winner = &points.front();
  for (const Point& point : points) {
    if (!point.time) continue;
    if (!point.problem.empty())
      throw Error("a schedule gave a wrong result: " + point.problem + "; sweep shows which do");
    const Ratio gain = ratio_of_pairs(points.front().time->samples_ms, point.time->samples_ms);
    if (gain.median <= best_gain || (gain.interval && gain.interval->low <= 1)) continue;
    best_gain = gain.median;
    winner = &point;
  }
  return trials.settle(winner->schedule).schedule;
}

}  // namespace

Schedule tune(Runtime& runtime, const Workload& workload, const TuneOptions& options) {
  detail::WorkloadRunner runner(runtime, workload, options.measure);
  detail::Trials trials(runner, runner.memory(options.memory));
  Schedule fixed = options.measure.schedule;
  const PlanSummary start = trials.settle(fixed);
  // All chunks that are tried must count the same thing.
  fixed.split_rows = start.schedule.split_rows;
  // Only the chunks that cross the link are tuned.
  fixed.kept_chunk = start.schedule.kept_chunk;
  const Schedule sized =
      challenge(trials, start.schedule, other_chunks(start.schedule, *start.items), fixed);
  return challenge(trials, sized, other_layouts(sized), fixed);
}

}  // namespace sluice
