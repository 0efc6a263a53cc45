#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <sluice/measure/compare.hpp>

namespace sluice {

struct SweepOptions {
  /// Its schedule gives the budgets, and may choose `breadth_first` for the stream columns.
  MeasureOptions measure{};
  /// `pinned` or `pageable`. Unset: the kind that the first input is in.
  std::optional<Memory> memory{};
  /// The chunk sizes to try, in items. Empty: sizes that give 4 to 1024 chunks, and the automatic
  /// size.
  std::vector<std::uint64_t> chunks{};
  /// The stream counts to try. Each is used as the depth too.
  std::vector<std::uint64_t> streams{1, 2, 4, 8};
};

/// What `sweep` found. Print it, or see `write_csv`, `write_json` and `page_of`.
struct Sweep {
  struct Point {
    Schedule schedule{};
    /// Unset where the schedule was refused, as by a budget.
    std::optional<Timing> time{};
    /// The model's time, from a trace of this schedule and the kernels' times in the baseline.
    double predicted_ms = 0;
    /// Why it was refused, or where its result is wrong.
    std::string problem{};
    /// It has the automatic schedule's chunk size and streams. In the grid that is not the same
    /// schedule: the automatic one may have another depth, or smaller chunks at its ends.
    bool automatic = false;

    /// Whether it ran, and gave the expected result.
    bool verified() const { return time && problem.empty(); }
  };

  Setting setting{};
  Memory memory = Memory::pinned;
  std::vector<std::uint64_t> chunks{};
  std::vector<std::uint64_t> streams{};
  /// `points[chunk][streams]`, with a last column for `engines`.
  std::vector<std::vector<Point>> points{};
  Point baseline{};
  /// The automatic schedule, with its choices filled in.
  Point automatic{};

  /// Whether all that ran gave the expected result.
  bool verified() const;
  /// The fastest point that gave the expected result. The baseline and the automatic schedule count
  /// too.
  const Point& best() const;
};

/// Times and verifies each chunk size with each stream count. Throws as `compare` does.
Sweep sweep(Runtime& runtime, const Workload& workload, const SweepOptions& options = {});

struct TuneOptions {
  /// The fields that `measure.schedule` sets are not tuned.
  MeasureOptions measure{};
  /// As in `SweepOptions`.
  std::optional<Memory> memory{};
};

/// A short search that starts from the automatic schedule, and moves only to a schedule that is
/// clearly faster. On `cpu` it searches the model's times. Throws as `compare` does, and `Error` if
/// a schedule gives a wrong result.
Schedule tune(Runtime& runtime, const Workload& workload, const TuneOptions& options = {});

}  // namespace sluice
