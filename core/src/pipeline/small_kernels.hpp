#pragma once

// The planner's own kernels. They are kernels and not copies since a copy of a few bytes would wait
// behind the bulk data in its engine's queue.

#include <cstddef>
#include <cstdint>

#include <sluice/pipeline/detail/spec.hpp>

namespace sluice::detail {

/// Repeats `pattern` over `bytes`.
Kernel fill_kernel(std::string name, std::byte* to, std::uint64_t bytes, const Bytes& pattern);

/// A buffer that holds items `first` up to `end`, with item `first` at `data`. The job has `items`
/// items, and the buffer has room for the halo beyond either end of it.
struct Window {
  std::byte* data;
  std::int64_t first;
  std::int64_t end;
  std::uint64_t item_bytes;
  std::int64_t items;

  SLUICE_FN std::byte* item(std::int64_t index) const {
    return data + (index - first) * static_cast<std::int64_t>(item_bytes);
  }
};

/// Fills the window's items `first` up to `end`, which are beyond the job, by the use's edge rule.
Kernel edge_kernel(const Window& window, std::int64_t first, std::int64_t end, const UseSpec& use);

/// Sets a ragged channel's first and last offset to 0.
Kernel clear_total_kernel(std::uint64_t* offsets, std::uint64_t items);

/// Copies a ragged channel's total to pinned memory.
Kernel publish_kernel(std::uint64_t* to, const std::uint64_t* total);

/// A map from a channel of float16 values, as their bits, to one of floats.
StageSpec widening_stage(Id from, Id to);

/// Copies `bytes`, a multiple of 16, with the loads and stores of a map. It has few threads, so
/// that even a short copy reads and writes at once.
Kernel relay_kernel(std::byte* to, const std::byte* from, std::uint64_t bytes);

}  // namespace sluice::detail
