// Where the operations of a timed trace go in a timeline, whatever draws it.
#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include <sluice/report/timeline.hpp>

#include "report/activity.hpp"

namespace sluice::report {

/// An operation, or the call in which a copy of pageable memory held the host.
struct Bar {
  OperationId operation = 0;
  Activity activity = Activity::kernel;
  /// From the start of the trace's `extent`.
  Interval time{};
};

/// Bars that follow one another, as far as the clock can tell.
using Track = std::vector<Bar>;

struct Row {
  std::string label{};
  /// More than one where operations ran side by side.
  std::vector<Track> tracks{};
  /// How long at least one of its operations was working, as opposed to waiting.
  double busy_ms = 0;
};

/// The rows that have something to show: the host's first, then each device's. Throws `InputError`
/// for a trace with no times or a malformed one.
std::vector<Row> rows_of(const Trace& trace, By by);

/// The name of each lane, with its device where the trace has several.
std::vector<std::string> lane_labels(const Trace& trace);

/// The legend: what occurs in these rows, in order.
std::vector<Activity> activities_in(std::span<const Row> rows);

/// How much of a slice of time each `Activity` covers, where one bar across it is 1.
using Cover = std::array<double, styles.size()>;

/// Adds the bar to `cells`, which divide the time from 0 to `span` evenly.
void add_cover(std::span<Cover> cells, double span, const Bar& bar);

/// Where the timeline's axis ends: never zero. Throws `InputError` for a bad `span_ms`.
double axis_end(const Timeline& timeline);

struct Tick {
  double ms = 0;
  std::string label{};
};

/// Round times from 0 to `span`, with at most `steps` steps between them.
std::vector<Tick> ticks(double span, std::size_t steps);

}  // namespace sluice::report
