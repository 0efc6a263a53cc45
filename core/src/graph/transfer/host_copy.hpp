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

/// Whether `threads` workers should fill upload rings of `ring_bytes` with ordinary stores, and not
/// with `stream_copy`.
///
/// Ordinary stores are slower for each core. But many cores together are limited by memory
/// bandwidth, and a ring that stays in the last-level cache uses none. That takes two things. The
/// cache must have ample room, since the ring shares it with the data that is being read. And the
/// `backlog`, the bytes by which the workers are ahead of the uploads, must be enough to push the
/// data out of each core's own cache, from which a GPU is slow to read. With less room,
/// ordinary stores were sometimes a little quicker and sometimes far slower.
bool fills_through_cache(Caches caches, std::uint32_t threads, std::uint64_t ring_bytes,
                         std::uint64_t backlog);

}  // namespace sluice::detail
