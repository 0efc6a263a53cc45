#pragma once

// IEEE 754's numbers of 16 bits. Sluice reads them, and computes with them as floats.

#include <bit>
#include <cstdint>
#include <optional>
#include <span>

#include <sluice/device/kernel.hpp>
#include <sluice/graph/source.hpp>

namespace sluice {

/// The float that has the value of a float16, given as its bits. No value is rounded.
struct WidenFloat16 {
  SLUICE_FN float operator()(std::uint16_t bits) const {
    const std::uint32_t magnitude = bits & 0x7fffU;
    // A float's exponent has a bias that is larger by 112. Infinities and NaNs have the largest
    // exponent in both forms, which takes that step twice.
    const std::uint32_t step = (magnitude >= 0x7c00U ? 224U : 112U) << 23;
    const float value = magnitude < 0x400U ? static_cast<float>(magnitude) * 0x1p-24F
                                           : std::bit_cast<float>((magnitude << 13) + step);
    return std::bit_cast<float>(std::bit_cast<std::uint32_t>(value) | (bits & 0x8000U) << 16);
  }
};

/// The same for device memory, in a task graph. Throws `InputError` unless both have one size.
Kernel widening_kernel(std::span<float> to, std::span<const std::uint16_t> from);

/// The float16 values of `stored`, which is in host memory or has a reader, as a source of floats.
/// As a pipeline's input, they cross the link in 16 bits and are widened on the device.
Source from_float16(Source stored);

/// The values in 16 bits that `from_float16` made `source` from. Unset for any other source, and
/// for a copy whose `open`, `bytes` or `growth` was changed, which is read through `open` as
/// floats.
std::optional<Source> stored_float16(const Source& source);

}  // namespace sluice
