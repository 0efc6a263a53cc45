#include <sluice/error.hpp>
#include <sluice/graph/stop.hpp>

#include "grid/block.hpp"
#include "matmul/product.hpp"

namespace sluice::pipelines {
namespace {

#ifdef __CUDACC__
constexpr int side = 32;
/// The rows of C that a thread computes. Each value of B that it reads serves them all.
constexpr int thread_rows = side * side / block_threads;

template <class T>
__global__ void __launch_bounds__(block_threads) tiled_kernel(Product<T> product, Tiling tiling) {
  __shared__ T a[side][side];
  __shared__ T b[side][side];
  const Tile tile = tiling[blockIdx.x];
  const auto inner = static_cast<std::int64_t>(product.extents.inner);
  const auto columns = static_cast<std::int64_t>(product.extents.columns);
  const int x = threadIdx.x % side;
  const int top = threadIdx.x / side * thread_rows;

  T sums[thread_rows] = {};
  for (std::int64_t k = 0; k < inner; k += side) {
    // Zeros beyond the matrices add nothing.
    for (int y = top; y < top + thread_rows; ++y) {
      a[y][x] = y < tile.rows && k + x < inner ? product.a[(tile.top + y) * inner + k + x] : 0;
      b[y][x] =
          k + y < inner && x < tile.columns ? product.b[(k + y) * columns + tile.left + x] : 0;
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < side; ++i) {
      for (int row = 0; row < thread_rows; ++row) sums[row] += a[top + row][i] * b[i][x];
    }
    __syncthreads();
  }

  for (int row = 0; row < thread_rows; ++row) {
    if (top + row >= tile.rows || x >= tile.columns) continue;
    T& c = product.c[(tile.top + top + row) * columns + tile.left + x];
    c = product.adds ? c + sums[row] : sums[row];
  }
}
#endif

/// Four rows of B at a time, which quarters the passes over a row of C.
template <class T>
void multiply_on_cpu(const Product<T>& product) {
  const auto [rows, inner, columns] = product.extents;
  for (std::uint64_t row = 0; row < rows; ++row) {
    if (task_stop_token().stop_requested()) throw Cancelled();
    T* const c = product.c + row * columns;
    if (!product.adds) std::fill_n(c, columns, T{0});
    const T* a = product.a + row * inner;
    const T* b = product.b;
    std::uint64_t left = inner;
    for (; left >= 4; left -= 4, a += 4, b += 4 * columns) {
      for (std::uint64_t x = 0; x < columns; ++x)
        c[x] += a[0] * b[x] + a[1] * b[columns + x] + a[2] * b[2 * columns + x] +
                a[3] * b[3 * columns + x];
    }
    for (; left > 0; --left, ++a, b += columns) {
      for (std::uint64_t x = 0; x < columns; ++x) c[x] += *a * b[x];
    }
  }
}

}  // namespace

template <class T>
void multiply_tiled([[maybe_unused]] CudaStream stream, const Product<T>& product) {
#ifdef __CUDACC__
  const Tiling tiling(product.extents.rows, product.extents.columns, side, side);
  if (stream != nullptr)
    return tiled_kernel<<<blocks(tiling.size(), 1), block_threads, 0, stream>>>(product, tiling);
#endif
  multiply_on_cpu(product);
}

template void multiply_tiled(CudaStream, const Product<float>&);
template void multiply_tiled(CudaStream, const Product<double>&);

Launch tiled_launch() {
#ifdef __CUDACC__
  return launch_of("tiled", tiled_kernel<float>, block_threads);
#else
  return {"tiled"};
#endif
}

}  // namespace sluice::pipelines
