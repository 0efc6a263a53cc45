#pragma once

// One round of k-means: each point is added to the sums of its nearest centre. A centre's sums are
// one for each dimension, and then the number of its points.

#include <algorithm>
#include <cstdint>
#include <span>

#include <sluice/pipeline/chunk.hpp>
#include <sluice/pipeline/views.hpp>

#include "kmeans/nearest.hpp"
#include "shared/no_gpu_code.hpp"

namespace sluice::pipelines {

inline Centres centres_in(std::span<const float> values, Rows<const float> points) {
  return {values.data(), static_cast<std::uint32_t>(values.size() / points.width()),
          static_cast<std::uint32_t>(points.width())};
}

struct AssignOnCpu {
  void operator()(Chunk& chunk, Rows<const float> points, std::span<const float> values,
                  std::span<double> sums) const {
    const Centres centres = centres_in(values, points);
    stoppable_ranges(
        points.items(), chunk.stop_token(), [&](std::uint64_t first, std::uint64_t end) {
          for (std::uint64_t item = first; item < end; ++item) {
            const auto own =
                sums.subspan(nearest_centre<1>(&points(item, 0), centres) * (points.width() + 1));
            for (std::uint64_t d = 0; d < points.width(); ++d)
              own[d] += static_cast<double>(points(item, d));
            own[points.width()] += 1;
          }
        });
  }
};

#ifdef __CUDACC__

/// A warp takes a tile of 32 points at a time.
constexpr unsigned tile_points = 32;
constexpr unsigned assign_warps = 4;
constexpr unsigned assign_threads = assign_warps * tile_points;
constexpr unsigned whole_warp = 0xffffffff;

/// The values from one point to the next in a tile. An odd number of loads apart, the lanes read
/// their own points from different banks.
template <unsigned N>
SLUICE_FN std::uint64_t tile_pitch(std::uint64_t dimensions) {
  return (dimensions / N | 1) * N;
}

template <unsigned N>
std::uint64_t assign_shared_bytes(Centres centres) {
  const std::uint64_t values = std::uint64_t{centres.count} * centres.dimensions;
  return assign_warps * (values * sizeof(double) +
                         tile_points * tile_pitch<N>(centres.dimensions) * sizeof(float)) +
         values * sizeof(float) + centres.count * sizeof(unsigned);
}

/// For centres that are few enough for each warp to have its own sums in shared memory.
template <unsigned N>
__global__ void __launch_bounds__(assign_threads)
    assign_in_shared(Rows<const float> points, Centres centres, double* sums) {
  extern __shared__ Floats<4> shared[];
  const unsigned dimensions = centres.dimensions;
  const unsigned values = centres.count * dimensions;
  const auto pitch = static_cast<unsigned>(tile_pitch<N>(dimensions));
  const unsigned warp = threadIdx.x / tile_points;
  const unsigned lane = threadIdx.x % tile_points;
  auto* const all_sums = reinterpret_cast<double*>(shared);
  auto* const tiles = reinterpret_cast<float*>(all_sums + assign_warps * values);
  float* const near_centres = tiles + assign_threads * pitch;
  auto* const counts = reinterpret_cast<unsigned*>(near_centres + values);
  double* const warp_sums = all_sums + warp * values;
  float* const tile = tiles + warp * tile_points * pitch;

  for (unsigned i = lane; i < values; i += tile_points) warp_sums[i] = 0;
  for (unsigned i = threadIdx.x; i < values; i += assign_threads) near_centres[i] = centres.data[i];
  for (unsigned i = threadIdx.x; i < centres.count; i += assign_threads) counts[i] = 0;
  __syncthreads();

  const std::uint64_t stride = std::uint64_t{gridDim.x} * assign_threads;
  for (std::uint64_t first = (std::uint64_t{blockIdx.x} * assign_warps + warp) * tile_points;
       first < points.items(); first += stride) {
    // The warp loads its tile in one sweep.
    const auto size =
        static_cast<unsigned>(std::min(points.items() - first, std::uint64_t{tile_points}));
    const auto* const from = reinterpret_cast<const Floats<N>*>(&points(first, 0));
    const unsigned loads = dimensions / N;
    constexpr unsigned together = 8;
    for (unsigned base = lane; base < size * loads; base += together * tile_points) {
      Floats<N> loaded[together];
#pragma unroll
      for (unsigned j = 0; j < together; ++j)
        loaded[j] = from[min(base + j * tile_points, size * loads - 1)];
#pragma unroll
      for (unsigned j = 0; j < together; ++j) {
        const unsigned i = base + j * tile_points;
        if (i < size * loads)
          *reinterpret_cast<Floats<N>*>(tile + i / loads * pitch + i % loads * N) = loaded[j];
      }
    }
    __syncwarp();

    // Each lane finds the centre of one point.
    unsigned nearest = 0;
    if (lane < size) {
      nearest = nearest_centre<N>(tile + lane * pitch, {near_centres, centres.count, dimensions});
      atomicAdd(&counts[nearest], 1);
    }

    // Then each lane adds its own dimensions of all points, which needs no atomics.
    for (unsigned point = 0; point < size; ++point) {
      double* const own =
          warp_sums + __shfl_sync(whole_warp, nearest, static_cast<int>(point)) * dimensions;
#pragma unroll 1
      for (unsigned d = lane; d < dimensions; d += tile_points)
        own[d] += static_cast<double>(tile[point * pitch + d]);
    }
    __syncwarp();
  }
  __syncthreads();

  for (unsigned i = threadIdx.x; i < values; i += assign_threads) {
    double sum = 0;
    for (unsigned other = 0; other < assign_warps; ++other) sum += all_sums[other * values + i];
    atomicAdd(&sums[i + i / dimensions], sum);
  }
  for (unsigned k = threadIdx.x; k < centres.count; k += assign_threads)
    atomicAdd(&sums[k * (dimensions + 1) + dimensions], static_cast<double>(counts[k]));
}

/// For any number of centres and dimensions. The more centres there are, the less their atomic
/// additions get in each other's way.
template <unsigned N>
__global__ void __launch_bounds__(assign_threads)
    assign_in_global(Rows<const float> points, Centres centres, double* sums) {
  const unsigned lane = threadIdx.x % tile_points;
  const std::uint64_t first = std::uint64_t{blockIdx.x} * assign_threads + threadIdx.x - lane;
  const unsigned nearest =
      first + lane < points.items() ? nearest_centre<N>(&points(first + lane, 0), centres) : 0;
  for (unsigned point = 0; point < tile_points && first + point < points.items(); ++point) {
    double* const own =
        sums + __shfl_sync(whole_warp, nearest, static_cast<int>(point)) * (points.width() + 1);
    for (std::uint64_t d = lane; d <= points.width(); d += tile_points)
      atomicAdd(&own[d], d < points.width() ? static_cast<double>(points(first + point, d)) : 1.0);
  }
}

template <unsigned N>
void launch_assign(CudaStream stream, Rows<const float> points, Centres centres, double* sums) {
  const unsigned grid = blocks(points.items(), assign_threads);
  const std::uint64_t shared_bytes = assign_shared_bytes<N>(centres);
  if (shared_bytes > 48_KiB)
    return assign_in_global<N><<<grid, assign_threads, 0, stream>>>(points, centres, sums);
  // A block pays for its sums once, so it takes several tiles for each warp where there are enough.
  const unsigned rounds = std::clamp(grid / 1024, 1U, 8U);
  assign_in_shared<N>
      <<<blocks(grid, rounds), assign_threads, shared_bytes, stream>>>(points, centres, sums);
}

struct AssignOnGpu {
  void operator()(Chunk& chunk, Rows<const float> points, std::span<const float> centres,
                  std::span<double> sums) const {
    const auto launch = points.width() % 4 == 0 ? launch_assign<4> : launch_assign<1>;
    launch(chunk.stream(), points, centres_in(centres, points), sums.data());
  }
};

#else

using AssignOnGpu = NoGpuCode;

#endif

/// Moves each centre to the mean of its points, if it has any.
inline void move_centres(std::span<float> centres, std::span<const double> sums,
                         std::uint64_t dimensions) {
  for (std::uint64_t k = 0; k < centres.size() / dimensions; ++k) {
    const auto own = sums.subspan(k * (dimensions + 1));
    for (std::uint64_t d = 0; d < dimensions && own[dimensions] != 0; ++d)
      centres[k * dimensions + d] = static_cast<float>(own[d] / own[dimensions]);
  }
}

}  // namespace sluice::pipelines
