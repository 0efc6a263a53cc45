#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <sluice/measure/diagnosis.hpp>
#include <sluice/measure/timing.hpp>
#include <sluice/measure/workload.hpp>

namespace sluice {

/// What was measured, and how.
struct Setting {
  std::string name{};
  Backend backend = Backend::cuda;
  /// The GPU; or, where times are simulated, the profile.
  std::string device{};
  bool simulated = false;
  /// The timed runs of each schedule; 1 where times are simulated, since a simulation repeats
  /// exactly.
  std::uint64_t repeat = 0;
  /// What results were checked against: "reference" or "baseline".
  std::string expected{};
  /// The largest tolerance that was allowed in any output.
  double tolerance = 0;
};

/// What `compare` found. Print it, or see `write_json` and `page_of`.
struct Comparison {
  struct Row {
    /// "sync-pageable", "sync-pinned", "overlap-pageable" or "overlap-pinned".
    std::string name{};
    Timing time{};
    /// Where its result first differs from the expected one. Empty if it is verified.
    std::string mismatch{};
    /// One for each step that is a plan.
    std::vector<PlanSummary> plans{};
    /// From an extra run, which is not among the timed ones.
    Trace trace{};
    /// Of the pageable rows: the first run on a new `Runtime`, with planning and allocation.
    std::optional<double> first_run_ms{};
    /// What crossed the link in the traced run.
    std::uint64_t upload_bytes = 0;
    std::uint64_t download_bytes = 0;
    /// What was uploaded, as if none of it had been packed.
    std::uint64_t unpacked_upload_bytes = 0;
    /// Whether its timed runs were launches of a CUDA Graph. The traced one never is.
    bool cuda_graph = false;

    bool packed() const {
      return unpacked_upload_bytes != 0 && unpacked_upload_bytes != upload_bytes;
    }
    bool verified() const { return mismatch.empty(); }
  };

  /// The least time that the job can take: the larger of `kernels_ms` and `link_ms`. A row
  /// beats it only by noise, or by packing.
  struct Floor {
    Timing time{};
    double kernels_ms = 0;
    /// The job's bytes, unpacked, taken both ways at once by copies or by a kernel, whichever is
    /// quicker. 0 where nothing could be pinned.
    double link_ms = 0;
  };

  Setting setting{};
  /// What must cross the link within the budgets: the bytes of the row that has the fewest,
  /// unpacked.
  std::uint64_t upload_bytes = 0;
  std::uint64_t download_bytes = 0;
  /// Where pinning was refused, the pinned rows are left out and a warning says why.
  std::vector<Row> rows{};
  Floor floor{};

  /// `sync-pageable` over `sync-pinned`.
  std::optional<Ratio> pinning_speedup{};
  /// `sync-pinned` over `overlap-pinned`.
  std::optional<Ratio> overlap_speedup{};
  /// `sync-pageable` over `overlap-pageable`: the gain with no change of memory, that of packing
  /// included.
  Ratio pageable_speedup{};
  /// Of the last row's trace.
  Diagnosis diagnosis{};
  /// Rows that were left out, differences that the noise exceeds, and time that is not counted.
  std::vector<std::string> warnings{};

  /// Whether every row is verified.
  bool verified() const;
  /// Throws `InputError` if there is no such row.
  const Row& row(std::string_view name) const;
  /// The rate, in GB/s, of moving the job's uploads and downloads together in `ms`.
  double gb_s(double ms) const;
};

/// Times a job synchronously and overlapped, from ordinary and from pinned memory, against its
/// floor, and verifies each result. A wrong result is reported in its row; other failures throw as
/// a run does. Keep the runtime's devices idle meanwhile.
Comparison compare(Runtime& runtime, const Workload& workload, const MeasureOptions& options = {});

}  // namespace sluice
