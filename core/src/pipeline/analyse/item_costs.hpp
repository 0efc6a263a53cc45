#pragma once

#include <algorithm>

#include <sluice/model/profile.hpp>

#include "pipeline/analyse/user_memory.hpp"

namespace sluice::detail {

/// What one of the job's items costs, in bytes and in time. The automatic schedule is chosen from
/// these.
struct ItemCosts {
  ItemCosts(const PipelineAnalysis& analysis, const UserMemory& memory, const Profile& profile);

  /// Bytes over the link.
  double up = 0;
  double down = 0;
  /// The parts of `up` and `down` that lie in ordinary memory (`pageable_`), and that must go
  /// through the ring whatever the schedule, as files do (`ring_`).
  double pageable_up = 0;
  double pageable_down = 0;
  double ring_up = 0;
  double ring_down = 0;
  /// For the whole job: the residents that are uploaded from ordinary memory.
  double resident_bytes = 0;
  /// The bytes of the widest channel.
  double widest = 1;

  /// Times at the profile's rates. They may be rough, since the best chunk size goes only with
  /// their square root.
  double up_ms = 0;
  double down_ms = 0;
  double kernel_ms = 0;
  double host_ms = 0;
  /// The part of `host_ms` in stages that several workers can be in at once.
  double parallel_ms = 0;

  /// The tasks for each chunk, not each item. Learning the size of a ragged channel counts as
  /// several.
  double tasks = 0;
  /// For each chunk too: the steps that stages take beyond their first.
  double later_steps = 0;
  /// What one more chunk costs: the gaps between its copies and launches, and its halos.
  double chunk_ms = 0;

  double slowest_ms() const { return std::max({up_ms, down_ms, kernel_ms, host_ms}); }
  bool heavy_kernels() const { return kernel_ms >= std::max(up_ms, down_ms) / 2; }

  /// All stages are maps that touch pinned inputs and outputs once.
  bool zero_copy = false;
  bool host_stages = false;
  /// A device stage needs what a host stage has made of an earlier device stage's result.
  bool round_trip = false;
};

}  // namespace sluice::detail
