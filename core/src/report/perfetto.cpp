#include <sluice/report/perfetto.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ostream>

#include "report/dependencies.hpp"
#include "report/escape.hpp"
#include "report/timeline_bars.hpp"

namespace sluice {
namespace {

using namespace report;

/// In whole nanoseconds, as Perfetto keeps them, so that rounding makes no two slices overlap.
struct Slice {
  std::size_t thread = 0;
  std::int64_t start = 0;
  std::int64_t end = 0;
};

/// In nanoseconds. An arrow ends strictly inside a slice.
constexpr std::int64_t room_for_arrow = 2;

std::string microseconds(std::int64_t ns) { return fmt::format("{}.{:03}", ns / 1000, ns % 1000); }

std::string arguments(const Trace& trace, OperationId id) {
  const Operation& operation = trace.operations[id];
  std::string text =
      fmt::format(R"("operation":{},"simulated":{})", id, trace.times == Trace::Times::simulated);
  if (operation.chunk) text += fmt::format(R"(,"chunk":{})", *operation.chunk);
  if (operation.bytes != 0) text += fmt::format(R"(,"bytes":{})", operation.bytes);
  if (operation.unpacked_bytes != 0)
    text += fmt::format(R"(,"unpacked_bytes":{})", operation.unpacked_bytes);
  if (const auto memory = memory_of(operation); !memory.empty())
    text += R"(,"memory":)" + json_string(memory);
  if (const auto place = place_of(operation); !place.empty())
    text += R"(,"where":)" + json_string(place);
  return text;
}

class Events {
 public:
  void add_process(std::string_view label, const Trace& trace) {
    const auto rows = rows_of(trace, By::stream);
    ++process_;
    std::string name =
        label.empty() ? provenance(trace) : fmt::format("{}, {}", label, provenance(trace));
    if (trace.dropped != 0) name += "; " + omission(trace);
    describe("process", 0, name, process_);

    std::vector<Slice> slices(trace.operations.size());
    for (const Row& row : rows) {
      for (std::size_t i = 0; i < row.tracks.size(); ++i) {
        ++thread_;
        describe("thread", thread_, i == 0 ? row.label : fmt::format("{} ({})", row.label, i + 1),
                 thread_);
        add_slices(trace, row.tracks[i], slices);
      }
    }

    const auto edges = dependencies_of(trace);
    for (OperationId id = 0; id < edges.size(); ++id) {
      for (const Dependency& edge : edges[id]) {
        if (edge.kind != Dependency::Kind::order)
          add_flow(slices[edge.from], slices[id], edge.kind);
      }
    }
  }

  void write(std::ostream& out) const {
    // Last, since a viewer may stop reading at a key that it does not know.
    out << R"({"displayTimeUnit":"ms","traceEvents":[)" << text_ << "\n],\"schema\":1}\n";
  }

 private:
  void add(char phase, std::size_t thread, std::string_view fields) {
    text_ += fmt::format(R"({}{{"ph":"{}","pid":{},"tid":{},{}}})", text_.empty() ? "\n" : ",\n",
                         phase, process_, thread, fields);
  }

  void describe(std::string_view what, std::size_t thread, std::string_view name,
                std::size_t rank) {
    add('M', thread,
        fmt::format(R"("name":"{}_name","args":{{"name":{}}})", what, json_string(name)));
    add('M', thread,
        fmt::format(R"("name":"{}_sort_index","args":{{"sort_index":{}}})", what, rank));
  }

  void add_slices(const Trace& trace, const Track& track, std::vector<Slice>& slices) {
    Slice slice{.thread = thread_};
    // An arrow needs a slice to be in, but exact times are not stretched to make room for one.
    const std::int64_t shortest = trace.captured ? 0 : room_for_arrow;
    for (const auto& [id, activity, time] : track) {
      // Perfetto drops a slice that overlaps its neighbour.
      slice.start = std::max<std::int64_t>(slice.end, std::llround(time.start * 1e6));
      slice.end = std::max<std::int64_t>(slice.start + shortest, std::llround(time.end * 1e6));
      if (activity == activity_of(trace.operations[id])) slices[id] = slice;
      add('X', thread_,
          fmt::format(R"("ts":{},"dur":{},"cat":"{}","name":{},"args":{{{}}})",
                      microseconds(slice.start), microseconds(slice.end - slice.start),
                      style_of(activity).name, json_string(name_of(trace.operations[id], activity)),
                      arguments(trace, id)));
    }
  }

  /// Each end binds to the slice around it, and the start must come first. A wait on the host
  /// begins before what it waits for has ended, so its arrow arrives part of the way through.
  void add_flow(const Slice& from, const Slice& to, Dependency::Kind kind) {
    if (to.end - to.start < room_for_arrow) return;
    const std::int64_t arrival = std::clamp(from.end, to.start + 1, to.end - 1);
    const std::int64_t departure = std::min(from.end, arrival) - 1;
    if (departure < from.start) return;
    const auto flow = fmt::format(R"("id":{},"cat":"dependency","name":"{}")", ++flow_,
                                  dependency_names[static_cast<std::size_t>(kind)]);
    add('s', from.thread, fmt::format(R"("ts":{},{})", microseconds(departure), flow));
    add('f', to.thread, fmt::format(R"("ts":{},{},"bp":"e")", microseconds(arrival), flow));
  }

  std::string text_;
  std::size_t process_ = 0;
  /// Perfetto takes thread ids to be unique across processes, and one equal to its process's id for
  /// the main thread.
  std::size_t thread_ = 1000;
  std::size_t flow_ = 0;
};

}  // namespace

void write_perfetto(std::ostream& out, const Trace& trace) {
  Events events;
  events.add_process("", trace);
  events.write(out);
}

void write_perfetto(std::ostream& out, const std::vector<LabelledTrace>& traces) {
  Events events;
  for (const auto& [label, trace] : traces) events.add_process(label, trace);
  events.write(out);
}

}  // namespace sluice
