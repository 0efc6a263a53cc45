#include "swap/swap.hpp"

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

template <class T>
void define(Pipeline& job, const Ports& ports, std::uint64_t width) {
  const auto values = job.input<T>(ports.inputs[0], {.width = width, .name = "values"});
  const auto swapped = job.channel<T>({.width = width, .name = "swapped"});
  job.stage("swap", reads(values), writes(swapped), swap_on_gpu<T>)
      .on_cpu(swap_on_cpu<T>)
      .allow_cuda_graph()
      .granule(width % 2 == 0 ? 1 : 2)
      .cost({.operations = 8.0 * static_cast<double>(width)});
  job.output(swapped, ports.outputs[0]);
}

}  // namespace

Program swap_program(const Array& array) {
  // Values are only moved, so their size is all that matters.
  const std::uint64_t size = size_of(array.type);
  const auto define_for_size = size == 1   ? define<std::uint8_t>
                               : size == 2 ? define<std::uint16_t>
                               : size == 4 ? define<std::uint32_t>
                                           : define<std::uint64_t>;
  return {.name = "swap",
          .inputs = {array},
          .outputs = {array},
          .prepare = value_by_value(array, define_for_size),
          .reference = [type = array.type](const Ports& ports) { swap_reference(type, ports); }};
}

command::Entry swap_entry() {
  command::Entry entry{.name = "swap",
                       .summary = "adjacent values exchanged, through shared memory",
                       .inputs = {"A"},
                       .program = [](const command::Call&, const std::vector<command::Input>& in) {
                         return swap_program(in[0].array);
                       }};
#ifdef __CUDACC__
  entry.kernels = {launch_of("swap", swap_kernel<std::uint32_t>, block_size)};
#endif
  return entry;
}

}  // namespace sluice::pipelines
