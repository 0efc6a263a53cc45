#pragma once

#include <cstdint>
#include <string>

#include <sluice/pipeline/schedule.hpp>

#include "graph/resources.hpp"
#include "graph/ring.hpp"
#include "pipeline/footprint.hpp"

namespace sluice::detail {

constexpr std::uint64_t default_device_budget = 1_GiB;
constexpr std::uint64_t default_pinned_budget = 256_MiB;

/// Throws `InputError` for a zero, for a count past its limit, and for fields that clash.
void check(const Schedule& schedule);

/// Whether each chunk has a stream for all of its work.
inline bool by_chunk(Layout layout) {
  return layout == Layout::depth_first || layout == Layout::breadth_first;
}

struct Choice {
  Shape shape;
  /// For each device.
  RingSizes rings;
  BySide<std::uint64_t> budget;
  std::string reason;
};

/// The automatic schedule: fills in what `schedule` leaves open, with no trial run of the job.
/// Throws `InputError`, with the size needed, if the job cannot fit its budgets.
Choice choose(const Flow& flow, const UserMemory& memory, const Schedule& schedule,
              Resources& resources);

/// Where the chunk that starts at `first` ends, in a job of known length with no lead.
std::uint64_t chunk_end(const Flow& flow, const Shape& shape, const Footprint& footprint,
                        std::uint64_t first);

}  // namespace sluice::detail
