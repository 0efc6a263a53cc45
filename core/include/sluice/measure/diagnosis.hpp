#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <sluice/model/profile.hpp>
#include <sluice/trace/trace.hpp>

namespace sluice {

/// Why a run took longer than its floor.
enum class Cause {
  /// The price of chunking that no other chunk size would lower.
  fill_and_drain,
  chunks_too_small,
  chunks_too_large,
  too_few_slots,
  slow_staging,
  slow_source,
  slow_sink,
  slow_host_stage,
  /// The issuer allocates, frees, synchronises or computes while the device runs dry.
  blocked_host,
  pageable_copies,
  default_stream,
  issue_order,
  serial_stage,
  /// Several runs send the same input, unchanged.
  uploaded_again,
  /// A captured program gives a device all its work on one stream.
  one_stream,
  /// A captured program runs code of its own while the device is idle.
  host_computes,
};

/// "too few slots".
std::string_view to_string(Cause cause);

struct Finding {
  Cause cause = Cause::fill_and_drain;
  /// Its share of the time over the floor. For `uploaded_again` it is the time of those uploads,
  /// which the floor counts too.
  double cost_ms = 0;
  /// What following `advice` alone would save. It is always simulated, and is less than the cost
  /// where another cause would take over.
  double gain_ms = 0;
  /// What to multiply `Schedule::chunk` by, where the chunks are too small or too large.
  double chunk_factor = 1;
  std::string text{};
  std::string advice{};
  /// What following `advice` costs once, as pinning does. `gain_ms` leaves it out.
  double setup_ms = 0;
  /// The `site_of` the operation that `text` names.
  std::string where{};
};

struct EngineUse {
  /// "upload", "compute" or "download"; "copy" where one engine serves both directions.
  std::string name{};
  std::uint32_t device = 0;
  double busy_ms = 0;
};

struct Diagnosis {
  /// Whether the trace's times were simulated.
  bool simulated = false;
  double total_ms = 0;
  double floor_ms = 0;
  std::vector<EngineUse> engines{};
  /// A chain of operations, each of which waited for the one before. It leads to the last operation
  /// to end.
  std::vector<OperationId> critical_path{};
  /// The causes that cost at least 5% of the run (15% for the fill and drain), dearest first.
  std::vector<Finding> findings{};
  /// The rest of the time over the floor: smaller causes, and engines slower than their profile.
  double other_ms = 0;
  /// The most that overlap can gain over copies and kernels that take turns.
  double best_speedup = 1;
  /// Set where one engine has so much of the work that `best_speedup` is below 1.2: "upload",
  /// "compute", "download" or "copy".
  std::optional<std::string> dominant_engine{};
  /// Operations that came after the trace was full, and so are not counted.
  std::uint64_t dropped = 0;
  /// What no schedule can take off the time over the floor, since runs take turns: the copies of
  /// one cannot hide behind the kernels of another. 0 unless it is 5% of the time.
  double turns_ms = 0;
  /// How long the device stood idle for set-up that a captured program does only once. It is in no
  /// finding.
  double setup_ms = 0;
};

/// Explains a measured or simulated trace. `profile` should describe its device. Without
/// `floor_ms`, the floor is the model's, from the kernels' times and the profile's link. Throws
/// `InputError` if the trace has no times.
Diagnosis diagnose(const Trace& timed, const Profile& profile, std::optional<double> floor_ms = {});

}  // namespace sluice
