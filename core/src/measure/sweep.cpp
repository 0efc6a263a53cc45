#include <sluice/measure/sweep.hpp>

#include <algorithm>
#include <set>

#include "measure/trials.hpp"
#include "pipeline/prepare/automatic_schedule.hpp"

namespace sluice {
namespace {

using Point = Sweep::Point;

/// For a `Sweep` that is const or not.
template <class S>
auto all_points(S& sweep) {
  std::vector points{&sweep.automatic, &sweep.baseline};
  for (auto& row : sweep.points) {
    for (auto& point : row) points.push_back(&point);
  }
  return points;
}

std::vector<std::uint64_t> default_chunks(const PlanSummary& automatic) {
  std::set<std::uint64_t> chunks;
  for (std::uint64_t count = 4; count <= 1024; count *= 4)
    chunks.insert(std::max<std::uint64_t>(divide_up(*automatic.items, count), 1));
  if (automatic.schedule.chunk) chunks.insert(*automatic.schedule.chunk);
  return {chunks.begin(), chunks.end()};
}

std::vector<Point> row_of(const Sweep& sweep, Schedule schedule, Layout by_stream) {
  const Schedule& automatic = sweep.automatic.schedule;
  std::vector<Point> row;
  const auto add = [&](Layout layout, std::optional<Count> streams) {
    schedule.layout = layout;
    schedule.streams = schedule.depth = streams;
    detail::check(schedule);
    row.push_back({.schedule = schedule,
                   .automatic = automatic.chunk == schedule.chunk && automatic.layout == layout &&
                                automatic.streams == streams &&
                                automatic.split_rows == schedule.split_rows});
  };
  for (const std::uint64_t streams : sweep.streams) add(by_stream, streams);
  add(Layout::engines, {});
  return row;
}

}  // namespace

bool Sweep::verified() const {
  return std::ranges::none_of(
      all_points(*this), [](const Point* point) { return point->time && !point->problem.empty(); });
}

const Point& Sweep::best() const {
  return *std::ranges::min(all_points(*this), {}, [](const Point* point) {
    return std::pair(!point->problem.empty(), point->time ? point->time->median_ms : 0);
  });
}

Sweep sweep(Runtime& runtime, const Workload& workload, const SweepOptions& options) {
  detail::WorkloadRunner runner(runtime, workload, options.measure);
  Sweep result{.memory = runner.memory(options.memory), .streams = options.streams};
  detail::Trials trials(runner, result.memory);

  Schedule common = options.measure.schedule;
  const Layout by_stream =
      common.layout == Layout::breadth_first ? Layout::breadth_first : Layout::depth_first;
  common.chunk = common.depth = common.streams = std::nullopt;
  common.layout.reset();
  common.split_rows.reset();
  const PlanSummary automatic = trials.settle(common);
  result.automatic = {.schedule = automatic.schedule, .automatic = true};
  result.baseline.schedule = runner.baseline();
  result.chunks = options.chunks.empty() ? default_chunks(automatic) : options.chunks;
  // The default chunks count what the automatic schedule counts.
  if (options.chunks.empty()) common.split_rows = automatic.schedule.split_rows;
  // The rows are for the chunks that cross the link.
  common.kept_chunk = automatic.schedule.kept_chunk;
  for (const std::uint64_t chunk : result.chunks) {
    common.chunk = chunk;
    result.points.push_back(row_of(result, common, by_stream));
  }
  result.setting = runner.setting(trials.run(all_points(result), 3));
  return result;
}

}  // namespace sluice
