#pragma once

#include <cstddef>

#include "pipeline/analyse/user_memory.hpp"

namespace sluice::detail {

/// Where the stages on one side find a channel's values.
struct Place {
  enum class Kind {
    /// Nothing touches the channel on this side.
    nowhere,
    /// In a buffer of the chunk's slot.
    slot,
    /// In the memory of an input or an output, which stages use where it lies.
    user_memory,
  };

  Kind kind = Kind::nowhere;
  /// For `user_memory`: where the job's first item is.
  std::byte* memory = nullptr;
};

/// `zero_copy`: whether maps are to work on pinned memory across the link.
Place place_of(const PipelineAnalysis& analysis, const UserMemory& memory, std::size_t channel,
               Side side, bool zero_copy);

}  // namespace sluice::detail
