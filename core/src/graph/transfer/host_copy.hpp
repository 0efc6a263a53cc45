#pragma once

#include <cstddef>
#include <cstdint>

namespace sluice::detail {

/// `memcpy` for bytes that this core will not read again. Where the processor has streaming stores
/// they bypass the cache, which saves reading the target first.
void stream_copy(std::byte* to, const std::byte* from, std::size_t bytes);

struct Caches {
  /// In bytes; 0 where the system does not say.
  std::uint64_t of_core = 0;
  std::uint64_t last_level = 0;

  static Caches here();
};

/// Whether `threads` should fill upload rings of `ring_bytes` with ordinary stores instead. Those
/// are slower for each core, but a ring that stays in the last-level cache costs no memory
/// bandwidth, which is what limits many cores. It shares that cache with the data on its way in,
/// so it needs ample room. A GPU is slow to read what is still in a core's own cache, so the
/// workers must be a `backlog` ahead that pushes it out.
bool fills_through_cache(Caches caches, std::uint32_t threads, std::uint64_t ring_bytes,
                         std::uint64_t backlog);

}  // namespace sluice::detail
