// Traces with round times, so that a test can say where everything must be drawn.
#pragma once

#include <sstream>
#include <string>
#include <utility>

#include <sluice/trace/trace.hpp>

namespace sluice::test {

using Kind = Operation::Kind;

inline const std::string hostile =
    "=1+1</script><!--<script><img src=x onerror=alert(1)>\"',\\N&lt;\n\x1b[2J\xff{}";

inline OperationId add(Trace& trace, Operation operation) {
  trace.operations.push_back(std::move(operation));
  return static_cast<OperationId>(trace.operations.size() - 1);
}

/// The host as lane 0, and then a stream for each name.
inline Trace streams(std::initializer_list<std::string> names) {
  Trace trace{.times = Trace::Times::simulated, .device = "h200"};
  for (const auto& name : names) {
    trace.lanes.push_back({.kind = Lane::Kind::non_blocking_stream, .name = name});
  }
  return trace;
}

/// An upload, a kernel and a download of `ms` each, on one stream.
inline Trace in_turn(double ms) {
  Trace trace = streams({"stream 0"});
  add(trace, {.kind = Kind::upload, .lane = 1, .name = "image", .time = {0, ms}});
  add(trace, {.kind = Kind::kernel, .lane = 1, .name = "blur", .time = {ms, 2 * ms}});
  add(trace, {.kind = Kind::download, .lane = 1, .name = "result", .time = {2 * ms, 3 * ms}});
  return trace;
}

/// As the planner issues it, with a stream for each engine. The upload of chunk `i` starts at `i`
/// ms, its kernel at `i + 1` and its download at `i + 2`. Each takes 1 ms.
inline Trace overlapped(std::uint64_t chunks) {
  Trace trace = streams({"upload", "compute", "download"});
  for (std::uint64_t i = 0; i < chunks; ++i) {
    const auto t = static_cast<double>(i);
    const auto up = add(trace, {.kind = Kind::upload,
                                .lane = 1,
                                .name = "image",
                                .chunk = i,
                                .bytes = 48 << 20,
                                .time = {t, t + 1}});
    add(trace, {.kind = Kind::wait, .lane = 2, .after = {up}});
    const auto blur =
        add(trace,
            {.kind = Kind::kernel, .lane = 2, .name = "blur", .chunk = i, .time = {t + 1, t + 2}});
    add(trace, {.kind = Kind::wait, .lane = 3, .after = {blur}});
    add(trace, {.kind = Kind::download,
                .lane = 3,
                .name = "result",
                .chunk = i,
                .bytes = 48 << 20,
                .time = {t + 2, t + 3}});
  }
  return trace;
}

/// Every name is `hostile`.
inline Trace hostile_trace() {
  Trace trace = overlapped(2);
  trace.device = hostile;
  for (Lane& lane : trace.lanes) lane.name = hostile;
  for (Operation& operation : trace.operations) operation.name = hostile;
  return trace;
}

/// Three workers stage side by side for an upload on a second device; the host copies from pageable
/// memory and then waits.
inline Trace mixed() {
  Trace trace = streams({"stream", "stream"});
  trace.lanes[2].device = 1;
  trace.lanes.push_back({.kind = Lane::Kind::workers, .name = "workers"});
  for (const double start : {0.0, 0.5, 1.0}) {
    add(trace, {.kind = Kind::staging, .lane = 3, .name = "fill", .time = {start, start + 2}});
  }
  add(trace, {.kind = Kind::upload,
              .lane = 2,
              .device = 1,
              .name = "staged",
              .after = {0, 1, 2},
              .time = {3, 5}});
  add(trace, {.kind = Kind::upload,
              .lane = 1,
              .name = "direct",
              .memory = Memory::pageable,
              .time = {0, 4},
              .call = {0, 3.5}});
  const auto blur = add(trace, {.kind = Kind::kernel, .lane = 1, .name = "blur", .time = {4, 8}});
  add(trace, {.kind = Kind::host_wait, .after = {blur}, .time = {4, 8}});
  return trace;
}

/// As a plain CUDA program's. Two kernels run side by side, and a third starts when one of them
/// ends; a host function follows it. A second thread copies from pageable memory, which holds it
/// for half of that copy, and then waits for two streams.
inline Trace captured_program() {
  Trace trace = streams({"a", "b", "c", "copies"});
  trace.times = Trace::Times::measured;
  trace.captured = true;
  trace.lanes.push_back({.kind = Lane::Kind::issuer, .name = "thread 2"});
  add(trace, {.lane = 1, .name = "long", .time = {0, 6}, .site = "/src/app/blur.cu:41"});
  add(trace, {.lane = 2, .name = "short", .time = {1, 2}, .site = "operator/(A, B)"});
  add(trace, {.lane = 3, .name = "third", .time = {2, 4}, .site = "/lib/libblur.so+0x12"});
  add(trace, {.kind = Kind::host_task, .lane = 3, .name = "callback", .time = {4, 5}});
  add(trace, {.kind = Kind::upload,
              .lane = 4,
              .memory = Memory::pageable,
              .time = {0, 2},
              .call = {0, 1},
              .issuer = 5});
  add(trace, {.kind = Kind::host_wait, .lane = 5, .after = {0, 3}, .time = {3, 6}, .issuer = 5});
  return trace;
}

/// What `write` puts on a stream.
template <class Write>
std::string written(Write write) {
  std::ostringstream out;
  write(out);
  return out.str();
}

inline std::size_t occurrences(std::string_view text, std::string_view part) {
  std::size_t count = 0;
  for (auto at = text.find(part); at != text.npos; at = text.find(part, at + 1)) ++count;
  return count;
}

}  // namespace sluice::test
