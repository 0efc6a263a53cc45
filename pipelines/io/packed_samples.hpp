#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace sluice::io {

/// The `index`th of the samples of up to 16 `bits` that fill `row`, highest bit first.
inline std::uint32_t packed_sample(std::span<const std::byte> row, std::uint64_t index,
                                   unsigned bits) {
  const std::uint64_t first = index * bits;
  const std::uint64_t last = first + bits - 1;
  std::uint32_t window = 0;
  for (std::uint64_t at = first / 8; at <= last / 8; ++at)
    window = window << 8 | std::to_integer<std::uint32_t>(row[at]);
  return window >> (7 - last % 8) & ((1U << bits) - 1);
}

}  // namespace sluice::io
