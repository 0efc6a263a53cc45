#pragma once

// A shared-memory kernel, written once for both backends as a block's phases. For .cu files only.

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include <sluice/device/info.hpp>
#include <sluice/device/kernel.hpp>
#include <sluice/graph/stop.hpp>

namespace sluice::pipelines {

constexpr int block_threads = 256;

/// Shares the calls `f(0)` to `f(count - 1)` among the block's threads, then waits for them all.
/// Every thread must reach it, and no call may read what another of the same phase writes.
template <class F>
SLUICE_FN void phase(int count, F f) {
#ifdef __CUDA_ARCH__
  for (auto i = static_cast<int>(threadIdx.x); i < count; i += block_threads) f(i);
  __syncthreads();
#else
  for (int i = 0; i < count; ++i) f(i);
#endif
}

/// One block's rectangle of a chunk.
struct Tile {
  std::int64_t top = 0;
  std::int64_t left = 0;
  int rows = 0;
  int columns = 0;
};

/// Covers `rows` by `columns` with tiles, which are cut at the bottom and the right.
class Tiling {
 public:
  Tiling(std::uint64_t rows, std::uint64_t columns, int tile_rows, int tile_columns)
      : rows_(static_cast<std::int64_t>(rows)),
        columns_(static_cast<std::int64_t>(columns)),
        tile_rows_(tile_rows),
        tile_columns_(tile_columns),
        across_((columns_ + tile_columns - 1) / tile_columns) {}

  std::int64_t size() const { return (rows_ + tile_rows_ - 1) / tile_rows_ * across_; }

  SLUICE_FN Tile operator[](std::int64_t index) const {
    const std::int64_t top = index / across_ * tile_rows_;
    const std::int64_t left = index % across_ * tile_columns_;
    return {top, left, static_cast<int>(std::min(rows_ - top, tile_rows_)),
            static_cast<int>(std::min(columns_ - left, tile_columns_))};
  }

 private:
  std::int64_t rows_;
  std::int64_t columns_;
  std::int64_t tile_rows_;
  std::int64_t tile_columns_;
  std::int64_t across_;
};

#ifdef __CUDACC__
template <class Body>
__global__ void __launch_bounds__(block_threads) block_kernel(const Body body) {
  __shared__ typename Body::Shared shared;
  body(blockIdx.x, shared);
}
#endif

/// Calls `body(block, shared)` for each of `body.blocks()`, with an uninitialised `Body::Shared`:
/// as a kernel on `stream`, or here and now if that is null, as it is in an `on_cpu` body.
template <class Body>
void run_blocks([[maybe_unused]] CudaStream stream, const Body& body) {
#ifdef __CUDACC__
  if (stream != nullptr)
    return block_kernel<<<blocks(body.blocks(), 1), block_threads, 0, stream>>>(body);
#endif
  const auto shared = std::make_unique_for_overwrite<typename Body::Shared>();
  stoppable_ranges(body.blocks(), task_stop_token(), [&](std::uint64_t first, std::uint64_t end) {
    for (auto block = first; block < end; ++block) body(static_cast<std::int64_t>(block), *shared);
  });
}

template <class Body>
Launch block_launch(std::string name) {
#ifdef __CUDACC__
  return launch_of(std::move(name), block_kernel<Body>, block_threads);
#else
  return {std::move(name)};
#endif
}

}  // namespace sluice::pipelines
