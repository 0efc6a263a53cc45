#pragma once

#include <cstddef>
#include <cstdint>

#include "pipeline/analyse/user_memory.hpp"

namespace sluice::detail {

/// What a stage's own launches may expect of the address of a chunk's first own item.
constexpr std::uint64_t buffer_alignment = 256;

/// Where the stages on one side find a channel's values.
struct Place {
  enum class Kind {
    /// Nothing touches the channel on this side.
    nowhere,
    /// In a buffer of the chunk's slot.
    slot,
    /// In the memory of an input or an output, which stages use where it lies.
    user_memory,
    /// In the device's part of a kept array, likewise.
    kept,
  };

  /// Which chunks go through a buffer of their slot.
  enum class Buffered {
    none,
    /// Those that a kept array has only at home, or on another device.
    unkept,
    /// Any may: an edge rule needs room beyond the job's ends, and own launches need alignment.
    any,
  };

  Kind kind = Kind::nowhere;
  Buffered buffered = Buffered::none;
  /// For `user_memory`: where the job's first item is.
  std::byte* memory = nullptr;
  KeptArray* kept = nullptr;
  /// For `slot`: whether a chunk takes the items that it shares with the chunk before from that
  /// chunk's buffer. They then cross the link once, and an output may overwrite them.
  bool carried = false;
};

/// What the schedule adds to the choice of a place.
struct Chunking {
  /// Maps are to work on pinned memory across the link.
  bool zero_copy = false;
  std::uint32_t devices = 1;
  /// Chunks begin a multiple of this many items after the run's first. 0 for a single chunk.
  std::uint64_t multiple = 1;
};

Place place_of(const PipelineAnalysis& analysis, const UserMemory& memory, std::size_t channel,
               Side side, const Chunking& chunking);

/// The least `Chunking::multiple` at which own launches can use all device memory where it lies.
std::uint64_t aligned_multiple(const PipelineAnalysis& analysis, const UserMemory& memory);

}  // namespace sluice::detail
