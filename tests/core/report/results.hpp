// Results with round times, so that a test can say what a report must conclude.
#pragma once

#include <sluice/measure/sweep.hpp>

#include "core/report/samples.hpp"

namespace sluice::test {

/// Six runs, which lie within `spread` of `ms`.
inline Timing about(double ms, double spread = 0) {
  return summarize({ms - spread, ms, ms + spread, ms + spread, ms, ms - spread});
}

inline Finding pageable_finding() {
  return {.cause = Cause::pageable_copies,
          .cost_ms = 15,
          .gain_ms = 12,
          .text = "CUDA stages \"image\" itself",
          .advice = "pin it (--flag)",
          .where = "blur.cu:41"};
}

/// A run of `ms` whose floor is 8 ms.
inline Diagnosis diagnosis_of(double ms, std::vector<Finding> findings = {}) {
  return {.total_ms = ms,
          .floor_ms = 8,
          .engines = {{.name = "upload", .busy_ms = 8}},
          .findings = std::move(findings)};
}

/// The synchronous rows take 96 and 24 ms, and the floor is 8 ms.
inline Comparison comparison_of(double pageable_ms, double pinned_ms,
                                std::vector<Finding> findings = {}) {
  Comparison result{.setting = {.name = "blur", .device = "NVIDIA T4", .repeat = 6},
                    .rows = {{.name = "sync-pageable", .time = about(96), .trace = in_turn(32)},
                             {.name = "sync-pinned", .time = about(24), .trace = in_turn(8)},
                             {.name = "overlap-pageable", .time = about(pageable_ms)},
                             {.name = "overlap-pinned", .time = about(pinned_ms)}},
                    .floor = {.time = about(8), .kernels_ms = 8, .link_ms = 8},
                    .pinning_speedup = Ratio{4, {{3.9, 4.1}}},
                    .overlap_speedup = Ratio{24 / pinned_ms, {{20 / pinned_ms, 25 / pinned_ms}}},
                    .pageable_speedup = {96 / pageable_ms},
                    .diagnosis = diagnosis_of(pinned_ms, std::move(findings))};
  result.rows[2].trace = result.rows[3].trace = overlapped(8);
  return result;
}

/// The cell with the automatic chunk size and layout takes 2.51 ms. The fastest takes 2.45 ms, and
/// is the last. Each count of streams has a column of slower cells.
inline Sweep sweep_of(Timing automatic, const std::vector<std::uint64_t>& streams = {1, 2, 4, 8}) {
  Sweep result{
      .setting = {.name = "scale", .device = "NVIDIA T4", .repeat = 6},
      .chunks = {1048576, 16777216},
      .streams = streams,
      .baseline = {.schedule = {.layout = Layout::sync}, .time = about(9)},
      .automatic = {.schedule = {.chunk = 1048576, .layout = Layout::engines, .ramp = true},
                    .time = std::move(automatic),
                    .automatic = true}};
  for (const std::uint64_t chunk : result.chunks) {
    const bool first = result.points.empty();
    auto& row = result.points.emplace_back();
    for (const std::uint64_t count : streams) {
      row.push_back({.schedule = {.chunk = chunk, .streams = count},
                     .time = about(3 + 2 / static_cast<double>(count)),
                     .predicted_ms = 3});
    }
    row.push_back({.schedule = {.chunk = chunk, .layout = Layout::engines},
                   .time = about(first ? 2.51 : 2.45),
                   .predicted_ms = 2,
                   .automatic = first});
  }
  return result;
}

}  // namespace sluice::test
