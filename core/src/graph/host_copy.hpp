#pragma once

#include <cstddef>
#include <cstdint>

namespace sluice::detail {

/// `memcpy` for bytes that this core will not read again. Where the processor has streaming stores
/// they bypass the cache, which saves reading the target first.
void stream_copy(std::byte* to, const std::byte* from, std::size_t bytes);

/// Whether `threads` should fill upload rings of `ring_bytes` with ordinary stores instead. Those
/// are slower for each core, but a ring that stays in the last-level cache costs no memory
/// bandwidth, which is what limits many cores.
bool fills_through_cache(std::uint32_t threads, std::uint64_t ring_bytes);

}  // namespace sluice::detail
