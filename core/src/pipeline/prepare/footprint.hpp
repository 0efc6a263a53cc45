#pragma once

#include <cstdint>
#include <vector>

#include "pipeline/analyse/places.hpp"
#include "pipeline/prepare/settled_schedule.hpp"

namespace sluice::detail {

/// A range of a block of memory.
struct BlockRange {
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
};

/// Where all of a plan's buffers lie: in one block on each device, and in one pinned block. A block
/// holds what the chunks share, then the slots.
struct Footprint {
  Footprint(const PipelineAnalysis& analysis, const UserMemory& memory,
            const SettledSchedule& settled);

  struct Site {
    Place place;
    /// In a slot, or for a channel that resumes, among what the chunks share. The chunk's first own
    /// item is `first_item_offset` bytes in, after room for the halo, and is aligned.
    BlockRange values;
    std::uint64_t first_item_offset = 0;
    BlockRange offsets;
  };

  struct OfChannel {
    BySide<Site> site;
    /// For a ragged channel: the values that a slot holds, and the pinned word to which the device
    /// writes how many there are.
    std::uint64_t capacity = 0;
    BlockRange total;
  };

  struct OfResident {
    /// The values that all chunks share. On the host it is empty where the values are too many to
    /// be worth pinning.
    BySide<BlockRange> values;
    /// In a slot: its partial, or its `per_slot` copy.
    BySide<BlockRange> slot_copy;
  };

  std::vector<OfChannel> channels;
  /// The channels that share each buffer of a slot.
  BySide<std::vector<std::vector<std::size_t>>> buffers;
  std::vector<OfResident> residents;
  /// For each resource, the first stream's workspace. The other streams' workspaces follow it.
  std::vector<BlockRange> workspaces;
  /// For each resource, its `ResourceSetup::items`.
  std::vector<std::uint64_t> most_items;

  BySide<std::uint64_t> shared_bytes;
  BySide<std::uint64_t> slot_bytes;
  /// The size of each device's block, and of the pinned block.
  BySide<std::uint64_t> bytes;

 private:
  void lay_out_channels(const PipelineAnalysis& analysis, const UserMemory& memory,
                        const SettledSchedule& settled, Side side);
  void lay_out_residents(const PipelineAnalysis& analysis);
};

}  // namespace sluice::detail
