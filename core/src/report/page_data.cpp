#include "report/page_data.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>

#include <sluice/trace/order.hpp>

#include "report/dependencies.hpp"
#include "report/escape.hpp"
#include "report/timeline_bars.hpp"

namespace sluice::report {
namespace {

template <class Range, class Write>
std::string json_array(const Range& items, Write write) {
  std::string text;
  for (const auto& item : items) {
    if (!text.empty()) text += ',';
    text += write(item);
  }
  return '[' + text + ']';
}

/// Names repeat, so operations refer to them by number.
class Strings {
 public:
  std::size_t number(std::string_view text) {
    const auto found = numbers_.find(text);
    if (found != numbers_.end()) return found->second;
    list_.emplace_back(text);
    return numbers_[list_.back()] = list_.size() - 1;
  }

  std::string json() const {
    return json_array(list_, [](const std::string& text) { return json_string(printable(text)); });
  }

 private:
  std::map<std::string, std::size_t, std::less<>> numbers_;
  std::vector<std::string> list_;
};

long long nanoseconds(double ms) { return std::llround(ms * 1e6); }

std::string rows_json(const Trace& trace, By by, Strings& strings) {
  const auto bar_json = [](const Bar& bar) {
    const auto start = nanoseconds(bar.time.start);
    return fmt::format("{},{},{},{}", bar.operation, index_of(bar.activity), start,
                       nanoseconds(bar.time.end) - start);
  };
  return json_array(rows_of(trace, by), [&](const Row& row) {
    return fmt::format(R"({{"label":{},"busy":{},"tracks":{}}})", strings.number(row.label),
                       nanoseconds(row.busy_ms), json_array(row.tracks, [&](const Track& track) {
                         return json_array(track, bar_json);
                       }));
  });
}

/// What follows "on" in the page. A bare name would read "upload on upload".
std::vector<std::string> lane_phrases(const Trace& trace) {
  std::vector<std::string> phrases = lane_labels(trace);
  for (std::size_t lane = 0; lane < phrases.size(); ++lane) {
    const Lane::Kind kind = trace.lanes[lane].kind;
    const std::string_view noun = is_stream(kind) ? "stream" : "thread";
    if (kind != Lane::Kind::workers && phrases[lane].find(noun) == std::string::npos)
      phrases[lane] = fmt::format("{} \"{}\"", noun, phrases[lane]);
  }
  return phrases;
}

/// When the device had been given the operation. The call for a captured copy of pageable memory
/// goes on while that copy runs, so its end is too late.
double issued_ms(const Trace& trace, const Operation& operation) {
  return trace.captured && is_pageable_copy(operation) ? operation.call.start : operation.call.end;
}

std::string operations_json(const Trace& trace, Strings& strings) {
  const auto edges = dependencies_of(trace);
  const auto lanes = lane_phrases(trace);
  const double origin = extent(trace).start;
  const auto edge_json = [](const Dependency& edge) {
    return fmt::format("[{},{}]", edge.from, static_cast<int>(edge.kind));
  };
  OperationId next = 0;
  return json_array(trace.operations, [&](const Operation& operation) -> std::string {
    const OperationId id = next++;
    const auto activity = activity_of(operation);
    if (!activity) return "null";
    return fmt::format(
        "[{},{},{},{},{},{},{},{},{}]", index_of(*activity),
        strings.number(name_of(operation, *activity)), strings.number(lanes[operation.lane]),
        operation.chunk ? std::to_string(*operation.chunk) : "null", operation.bytes,
        strings.number(memory_of(operation)), strings.number(place_of(operation)),
        nanoseconds(issued_ms(trace, operation) - origin), json_array(edges[id], edge_json));
  });
}

}  // namespace

std::string page_data(const std::vector<LabelledTrace>& traces) {
  Strings strings;
  const auto runs = json_array(traces, [&](const LabelledTrace& run) {
    const Trace& trace = run.trace;
    const auto by_stream = rows_json(trace, By::stream, strings);
    const auto by_engine = rows_json(trace, By::engine, strings);
    const auto operations = operations_json(trace, strings);
    const auto note = provenance(trace) + (trace.dropped == 0 ? "" : "; " + omission(trace));
    return fmt::format(
        R"({{"label":{},"note":{},"simulated":{},"length":{},"stream":{},"engine":{},"operations":{}}})",
        json_string(printable(run.label)), json_string(printable(note)),
        trace.times == Trace::Times::simulated, nanoseconds(extent(trace).length()), by_stream,
        by_engine, operations);
  });
  const auto activities = json_array(styles, [](const Style& style) {
    return fmt::format(R"({{"name":"{}","colour":"{}"}})", style.name, style.colour);
  });
  return fmt::format(R"({{"activities":{},"blocked":{},"edges":{},"strings":{},"runs":{}}})",
                     activities, index_of(Activity::blocked),
                     json_array(dependency_names, json_string), strings.json(), runs);
}

}  // namespace sluice::report
