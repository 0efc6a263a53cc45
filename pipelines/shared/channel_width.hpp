#pragma once

#include <algorithm>
#include <cstdint>

#include <sluice/pipeline/array.hpp>

namespace sluice::pipelines {

/// The width of a channel that holds `array`. Rows of no values still need one.
inline std::uint64_t channel_width(const Array& array) {
  return std::max<std::uint64_t>(array.width(), 1);
}

}  // namespace sluice::pipelines
