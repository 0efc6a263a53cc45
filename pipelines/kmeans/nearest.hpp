#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

#include <sluice/device/kernel.hpp>

namespace sluice::pipelines {

/// `count` rows of `dimensions` values.
struct Centres {
  const float* data;
  std::uint32_t count;
  std::uint32_t dimensions;

  SLUICE_FN const float* operator[](std::uint32_t index) const {
    return data + std::size_t{index} * dimensions;
  }
};

/// `N` values that one instruction loads.
template <unsigned N>
struct alignas(N * sizeof(float)) Floats {
  float at[N];
};

SLUICE_FN inline std::uint32_t nearest_in_double(const float* point, Centres centres) {
  std::uint32_t nearest = 0;
  double least = std::numeric_limits<double>::infinity();
  for (std::uint32_t k = 0; k < centres.count; ++k) {
    double distance = 0;
    for (std::uint32_t d = 0; d < centres.dimensions; ++d) {
      const double difference = static_cast<double>(point[d]) - static_cast<double>(centres[k][d]);
      distance += difference * difference;
    }
    if (distance < least) {
      least = distance;
      nearest = k;
    }
  }
  return nearest;
}

/// The same answer at the speed of floats, which settle all but close calls. The point and the
/// centres must be aligned as `Floats<N>` is.
template <unsigned N>
SLUICE_FN std::uint32_t nearest_centre(const float* point, Centres centres) {
  // Each load of the point serves this many centres.
  constexpr std::uint32_t group = 8;
  const auto load = [](const float* at) { return *reinterpret_cast<const Floats<N>*>(at); };
  std::uint32_t nearest = 0;
  float least = std::numeric_limits<float>::infinity();
  float second = least;
  for (std::uint32_t first = 0; first < centres.count; first += group) {
    float distances[group] = {};
    for (std::uint32_t d = 0; d < centres.dimensions; d += N) {
      const Floats<N> own = load(point + d);
      for (std::uint32_t k = 0; k < group; ++k) {
        const Floats<N> other = load(centres[first + k < centres.count ? first + k : first] + d);
        for (unsigned i = 0; i < N; ++i)
          distances[k] += (own.at[i] - other.at[i]) * (own.at[i] - other.at[i]);
      }
    }
    for (std::uint32_t k = 0; k < group; ++k) {
      if (first + k >= centres.count || !(distances[k] < second)) continue;
      const bool leads = distances[k] < least;
      second = leads ? least : distances[k];
      least = leads ? distances[k] : least;
      nearest = leads ? first + k : nearest;
    }
  }
  // Twice the most that rounding and underflow can have moved the two distances.
  const auto terms = static_cast<float>(centres.dimensions + 4);
  const float doubt = terms * (0x1p-22F * least + std::numeric_limits<float>::min());
  return second > least + doubt ? nearest : nearest_in_double(point, centres);
}

}  // namespace sluice::pipelines
