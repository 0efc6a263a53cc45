#pragma once

#include <cstddef>
#include <span>
#include <string>

#include <sluice/pipeline/array.hpp>
#include <sluice/units.hpp>

namespace sluice::detail {

// What outputs hold before a run. As floats they are huge, of opposite signs and not NaN, so a
// value that either side leaves unwritten fails under any tolerance.
constexpr std::byte expected_poison{0xfe};
constexpr std::byte actual_poison{0x7e};

/// What a thread takes at a time when memory is filled, copied or compared. It is a multiple of
/// every type's size.
constexpr std::uint64_t range_bytes = 4_MiB;

void fill(std::span<std::byte> bytes, std::byte value);

/// Says where `actual` first differs, or is empty. `tolerance` is as in `Program`; NaN matches only
/// NaN, and an infinity only itself.
std::string mismatch(Type type, std::span<const std::byte> expected,
                     std::span<const std::byte> actual, double tolerance);

}  // namespace sluice::detail
