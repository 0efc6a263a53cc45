#pragma once

#include <bit>
#include <cstdint>

#include <sluice/device/kernel.hpp>

namespace sluice::pipelines {

SLUICE_FN inline int count_ones(std::uint64_t bits) {
#ifdef __CUDA_ARCH__
  return __popcll(bits);
#else
  return std::popcount(bits);
#endif
}

/// The lowest `count` bits set, or all 64.
SLUICE_FN constexpr std::uint64_t low_bits(std::uint64_t count) {
  return count < 64 ? (std::uint64_t{1} << count) - 1 : ~std::uint64_t{0};
}

}  // namespace sluice::pipelines
