#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

#include <sluice/pipeline/schedule.hpp>

#include "pipeline/prepare/footprint.hpp"

namespace sluice::detail {

/// What one item of a job asks of the machine.
struct ItemCosts {
  ItemCosts(const PipelineAnalysis& analysis, const UserMemory& memory,
            const DeviceProperties& device);

  /// Bytes over the link.
  double up = 0;
  double down = 0;
  /// Of those, what lies in ordinary memory, and what can only go through the ring.
  double pageable_up = 0;
  double pageable_down = 0;
  double ring_up = 0;
  double ring_down = 0;
  /// For the whole job: the residents that are uploaded from ordinary memory.
  double resident_bytes = 0;
  /// The bytes of the widest channel.
  double widest = 1;

  /// Rough times. They choose a chunk size, which goes with their square root.
  double up_ms = 0;
  double down_ms = 0;
  double kernel_ms = 0;
  double host_ms = 0;
  /// The part of that in stages that several workers can be in at once.
  double parallel_ms = 0;

  /// Tasks for each chunk. Learning a ragged size counts as several.
  double tasks = 0;

  double slowest_ms() const { return std::max({up_ms, down_ms, kernel_ms, host_ms}); }
  bool heavy_kernels() const { return kernel_ms >= std::max(up_ms, down_ms) / 2; }

  /// All stages are maps that touch pinned inputs and outputs once.
  bool zero_copy = false;
  bool host_stages = false;
  /// A device stage needs what a host stage has made of an earlier device stage's result.
  bool round_trip = false;
};

}  // namespace sluice::detail
