#pragma once

#include <cstdint>
#include <string>

#include <sluice/graph/layout.hpp>

#include "graph/transfer/ring.hpp"
#include "pipeline/analyse/pipeline_analysis.hpp"

namespace sluice::detail {

/// A `Schedule` with nothing left open that can be settled before a run.
struct SettledSchedule {
  Layout layout = Layout::sync;
  std::uint64_t chunk = 1;
  /// The most items in a chunk whose data is all on the device; a multiple of `chunk`, or 0.
  std::uint64_t kept_chunk = 0;
  std::uint64_t depth = 1;
  /// The streams of each device that kernels run on.
  std::uint64_t streams = 1;
  std::uint32_t devices = 1;
  bool staging = false;
  bool ramp = false;
  /// Unset, each run decides from its inputs.
  std::optional<bool> pack;
  /// The items in the first and the last chunk of a ramp.
  std::uint64_t least_chunk = 1;
  /// The rings of each device.
  RingSizes rings;
  /// The most memory that the slots and rings may hold: on each device, and pinned.
  BySide<std::uint64_t> budget;
  /// What the slots need on each device with the smallest chunks. A budget below that is refused.
  std::uint64_t least_device_bytes = 0;
  /// Why the automatic schedule chose as it did, in words for the user.
  std::string reason;

  std::uint64_t slots() const { return depth * devices; }
};

}  // namespace sluice::detail
