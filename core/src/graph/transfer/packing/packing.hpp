#pragma once

// Sends fewer bytes over the link than an upload has. Workers `pack` them into the ring, where they
// would otherwise have copied them, and a kernel reads them from there and widens them again.
// format.hpp says how they lie in between.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <sluice/device/kernel.hpp>

namespace sluice::detail::packing {

/// The size of the words in which values of that size are packed.
constexpr std::uint32_t word_for(std::uint64_t value_bytes) {
  return value_bytes % 8 == 0 ? 8 : value_bytes % 4 == 0 ? 4 : 2;
}

/// Whether a sample of the bytes shrinks enough for packing to be quicker than copying.
bool pays(std::span<const std::byte> bytes, std::uint32_t word);

/// The room that packing so many bytes takes at worst, and the most bytes that have room.
std::uint64_t room_for(std::uint64_t bytes);
std::uint64_t bytes_in(std::uint64_t room);

/// The first two use the widest vectors that pay, if the processor has them. `fills_through_cache`
/// chooses between those.
enum class Method { through_cache, streaming, portable };

/// `room` is aligned to 256 bytes. Parts that begin on multiples of 32 KiB may be packed apart:
/// the part from byte n on goes to `room + room_for(n)`.
void pack(std::byte* room, std::span<const std::byte> bytes, std::uint32_t word, Method method);

/// What packing so many bytes has written.
std::vector<std::span<const std::byte>> written(const std::byte* room, std::uint64_t bytes);
std::uint64_t total_size(const std::vector<std::span<const std::byte>>& groups);

/// Restores the bytes from `room`, which is pinned.
Kernel widen_kernel(std::span<std::byte> to, const std::byte* room, std::uint32_t word);

}  // namespace sluice::detail::packing
