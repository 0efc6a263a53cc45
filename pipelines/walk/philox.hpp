#pragma once

#include <cstdint>

#include <sluice/device/kernel.hpp>

namespace sluice::pipelines {

struct Bits128 {
  std::uint64_t low = 0;
  std::uint64_t high = 0;
};

/// Philox4x32-10 (Salmon et al., 2011). It is here, and not cuRAND's, because the `cpu` backend
/// builds without the toolkit.
SLUICE_FN constexpr Bits128 philox(Bits128 counter, std::uint64_t key) {
  const auto low = [](std::uint64_t bits) { return static_cast<std::uint32_t>(bits); };
  const auto high = [](std::uint64_t bits) { return static_cast<std::uint32_t>(bits >> 32); };
  for (std::uint32_t round = 0; round < 10; ++round) {
    const std::uint64_t a = std::uint64_t{0xd2511f53} * low(counter.low);
    const std::uint64_t b = std::uint64_t{0xcd9e8d57} * low(counter.high);
    counter = {b << 32 | (high(b) ^ high(counter.low) ^ (low(key) + round * 0x9e3779b9U)),
               a << 32 | (high(a) ^ high(counter.high) ^ (high(key) + round * 0xbb67ae85U))};
  }
  return counter;
}

}  // namespace sluice::pipelines
