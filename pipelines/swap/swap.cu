#include "swap/swap.hpp"

#include "shared/instantiate.hpp"
#include "shared/no_gpu_code.hpp"

namespace sluice::pipelines {
namespace {

/// Where value i comes from. A chunk or a tile starts at an even place, so no pair is split.
template <class Index>
SLUICE_FN Index partner(Index i, Index count) {
  return (i ^ 1) < count ? i ^ 1 : i;
}

#ifdef __CUDACC__
constexpr unsigned block_size = 256;
constexpr unsigned tile_size = 8 * block_size;

template <class T>
__global__ void swap_kernel(Rows<const T> in, Rows<T> out) {
  __shared__ T tile[tile_size];
  const std::uint64_t first = std::uint64_t{blockIdx.x} * tile_size;
  const auto count = static_cast<unsigned>(std::min(in.size() - first, std::uint64_t{tile_size}));

#pragma unroll
  for (unsigned row = 0; row < tile_size; row += block_size) {
    const unsigned i = row + threadIdx.x;
    if (i < count) tile[i] = in[first + i];
  }
  __syncthreads();
  for (unsigned i = threadIdx.x; i < count; i += block_size) {
    out[first + i] = tile[partner(i, count)];
  }
}

template <class T>
void swap_on_gpu(Chunk& chunk, Rows<const T> in, Rows<T> out) {
  swap_kernel<<<blocks(in.size(), tile_size), block_size, 0, chunk.stream()>>>(in, out);
}
#else
template <class T>
constexpr NoGpuCode swap_on_gpu;
#endif

template <class T>
void swap_on_cpu(Chunk&, Rows<const T> in, Rows<T> out) {
  for (std::uint64_t i = 0; i < in.size(); ++i) out[i] = in[partner(i, in.size())];
}

/// Values are only moved, so their size is all that matters.
template <class T>
using Bits = std::conditional_t<
    sizeof(T) == 1, std::uint8_t,
    std::conditional_t<sizeof(T) == 2, std::uint16_t,
                       std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>>;

template <class T>
void add_swap(Pipeline& job, Channel<T> values, Channel<T> swapped) {
  const std::uint64_t width = job.width(values);
  job.stage("swap", reads(values), writes(swapped), swap_on_gpu<T>)
      .on_cpu(swap_on_cpu<T>)
      .allow_cuda_graph()
      .granule(width % 2 == 0 ? 1 : 2)
      .cost({.operations = 8.0 * static_cast<double>(width)});
}

}  // namespace

std::vector<Launch> swap_kernels() {
#ifdef __CUDACC__
  return {launch_of("swap", swap_kernel<std::uint32_t>, block_size)};
#else
  return {};
#endif
}

}  // namespace sluice::pipelines

namespace sluice::ops {

template <Number T>
Channel<T> swap(Pipeline& job, Channel<T> values) {
  using Bits = pipelines::Bits<T>;
  const auto swapped = job.channel_like<T>(values, "swapped");
  pipelines::add_swap(job, values.template as<Bits>(), swapped.template as<Bits>());
  return swapped;
}

SLUICE_INSTANTIATE(swap);

}  // namespace sluice::ops
