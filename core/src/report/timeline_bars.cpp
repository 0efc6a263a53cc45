#include "report/timeline_bars.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include <sluice/error.hpp>
#include <sluice/trace/order.hpp>

#include "model/costs.hpp"
#include "trace/well_formed.hpp"

namespace sluice::report {
namespace {

void check_drawable(const Trace& trace) {
  if (trace.times == Trace::Times::none) {
    throw InputError("the trace has no times to draw; pass it through sluice::simulate first");
  }
  detail::check_well_formed(trace);
  constexpr double latest = 1e12;  // Its nanoseconds fit in 63 bits.
  for (std::size_t id = 0; id < trace.operations.size(); ++id) {
    const Operation& op = trace.operations[id];
    for (const double ms : {op.time.start, op.time.end, op.call.start, op.call.end}) {
      if (!(std::abs(ms) < latest)) {
        throw InputError(fmt::format(
            "operation {} of the trace has the time {} ms; record or simulate it again", id, ms));
      }
    }
  }
}

bool has_several_devices(const Trace& trace) {
  const auto first = std::ranges::find_if(trace.lanes, is_stream, &Lane::kind);
  return std::any_of(first, trace.lanes.end(), [&](const Lane& lane) {
    return is_stream(lane.kind) && lane.device != first->device;
  });
}

std::string on_device(std::uint32_t device, std::string_view label) {
  return fmt::format("gpu{} {}", device, label);
}

std::vector<Bar> bars_of(const Trace& trace) {
  const double origin = extent(trace).start;
  const auto tidied = [&](Interval time) {
    // A time may be unset, and two clocks can put a measured start a little after its end.
    const double start = std::max(time.start - origin, 0.0);
    return Interval{start, std::max(start, time.end - origin)};
  };
  std::vector<Bar> bars;
  for (OperationId id = 0; id < trace.operations.size(); ++id) {
    const Operation& operation = trace.operations[id];
    const auto activity = activity_of(operation);
    if (!activity) continue;
    bars.push_back({id, *activity, tidied(operation.time)});
    if (is_pageable_copy(operation) && operation.call.length() > 0) {
      bars.push_back({id, Activity::blocked, tidied(operation.call)});
    }
  }
  std::ranges::sort(bars, {},
                    [](const Bar& bar) { return std::pair(bar.time.start, bar.operation); });
  return bars;
}

/// The lane in whose row a bar goes. The host waits on the thread that made the call, even where
/// the call was a copy on a stream.
std::size_t lane_of(const Trace& trace, const Bar& bar) {
  return bar.activity == Activity::blocked ? detail::issuing_lane(trace, bar.operation)
                                           : trace.operations[bar.operation].lane;
}

/// Takes bars in order of their start.
class RowBuilder {
 public:
  RowBuilder(std::string label, bool exact_times)
      : row_{.label = std::move(label)}, slack_(exact_times ? 0 : 0.02) {}

  void add(const Bar& bar) {
    const double start = bar.time.start + slack_ * bar.time.length() + 1e-9;
    auto& tracks = row_.tracks;
    const auto free = std::ranges::find_if(
        tracks, [&](const Track& track) { return track.back().time.end <= start; });
    (free == tracks.end() ? tracks.emplace_back() : *free).push_back(bar);

    if (bar.activity == Activity::blocked || bar.time.end <= busy_until_) return;
    row_.busy_ms += bar.time.end - std::max(bar.time.start, busy_until_);
    busy_until_ = bar.time.end;
  }

  Row take() { return std::move(row_); }

 private:
  Row row_;
  /// The share of a bar that may lie over its neighbour on one track. Events are stamped in steps,
  /// so operations that they timed may seem to overlap a little.
  double slack_;
  double busy_until_ = 0;
};

}  // namespace

std::vector<std::string> lane_labels(const Trace& trace) {
  const bool several = has_several_devices(trace);
  std::vector<std::string> labels;
  for (const Lane& lane : trace.lanes) {
    const auto name = lane.name.empty() ? fmt::format("lane {}", labels.size()) : lane.name;
    labels.push_back(several && is_stream(lane.kind) ? on_device(lane.device, name) : name);
  }
  return labels;
}

std::vector<Row> rows_of(const Trace& trace, By by) {
  check_drawable(trace);
  const auto labels = lane_labels(trace);
  const bool several = has_several_devices(trace);

  // The key sorts the rows: whether a row is on a device, which device, whether it is an engine,
  // and then its lane or activity.
  std::map<std::tuple<bool, std::uint32_t, bool, std::size_t>, RowBuilder> builders;
  for (const Bar& bar : bars_of(trace)) {
    const std::size_t lane = lane_of(trace, bar);
    const bool engine = by == By::engine && trace.lanes[lane].kind != Lane::Kind::issuer;
    // A host function is queued on a stream, but it keeps the host busy and not the device.
    const bool stream =
        is_stream(trace.lanes[lane].kind) && !(engine && bar.activity == Activity::host_task);
    const std::uint32_t device = stream ? trace.lanes[lane].device : 0;
    const std::tuple key{stream, device, engine, engine ? index_of(bar.activity) : lane};
    auto row = builders.find(key);
    if (row == builders.end()) {
      std::string label = labels[lane];
      if (engine)
        label = bar.activity == Activity::kernel ? "compute" : style_of(bar.activity).name;
      if (engine && stream && several) label = on_device(device, label);
      row = builders.try_emplace(key, std::move(label), trace.captured).first;
    }
    row->second.add(bar);
  }

  std::vector<Row> rows;
  rows.reserve(builders.size());
  for (auto& [key, builder] : builders) rows.push_back(builder.take());
  return rows;
}

std::vector<Activity> activities_in(std::span<const Row> rows) {
  std::array<bool, styles.size()> occurs{};
  for (const Row& row : rows) {
    for (const Track& track : row.tracks) {
      for (const Bar& bar : track) occurs[index_of(bar.activity)] = true;
    }
  }
  std::vector<Activity> activities;
  for (std::size_t i = 0; i < occurs.size(); ++i) {
    if (occurs[i]) activities.push_back(static_cast<Activity>(i));
  }
  return activities;
}

void add_cover(std::span<Cover> cells, double span, const Bar& bar) {
  const auto count = static_cast<double>(cells.size());
  const double from = std::min(bar.time.start / span * count, count);
  const double to = std::min(bar.time.end / span * count, count);
  for (auto cell = static_cast<std::size_t>(from); static_cast<double>(cell) < to; ++cell) {
    const auto left = static_cast<double>(cell);
    cells[cell][index_of(bar.activity)] += std::min(to, left + 1) - std::max(from, left);
  }
}

double axis_end(const Timeline& timeline) {
  const auto& asked = timeline.options.span_ms;
  if (asked && !(std::isfinite(*asked) && *asked >= 0)) {
    throw InputError(
        fmt::format("a timeline cannot span {} ms; give a positive span_ms, or none", *asked));
  }
  return std::max(asked.value_or(extent(timeline.trace).length()), 1e-3);
}

std::vector<Tick> ticks(double span, std::size_t steps) {
  const double least = span / static_cast<double>(steps);
  const double decade = std::pow(10.0, std::floor(std::log10(least)));
  const double ratio = least / decade;
  const double step = decade * (ratio <= 1 ? 1 : ratio <= 2 ? 2 : ratio <= 5 ? 5 : 10);
  const auto [unit, per_ms] = span < 0.1      ? std::pair{"us", 1e3}
                              : span < 10'000 ? std::pair{"ms", 1.0}
                                              : std::pair{"s", 1e-3};
  std::vector<Tick> result{{0, "0"}};
  for (int i = 1; i * step / span <= 1 + 1e-9; ++i) {
    result.push_back({i * step, fmt::format("{:g} {}", i * step * per_ms, unit)});
  }
  return result;
}

}  // namespace sluice::report
