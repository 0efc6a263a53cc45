#include "align/align.hpp"

#include "align/band.hpp"
#include "shared/no_gpu_code.hpp"

namespace sluice::pipelines {
namespace {

/// One chunk's records, and scratch with one byte for each letter of B.
struct Pairs {
  Records<const char> a;
  Records<const char> b;
  Records<std::uint8_t> scratch;

  SLUICE_FN std::uint8_t* deltas(std::uint64_t pair) const {
    return scratch.data() + (b[pair].data() - b.data());
  }
  SLUICE_FN std::uint64_t distance(std::uint64_t pair) const {
    return edit_distance(a[pair], b[pair], deltas(pair));
  }
};

#ifdef __CUDACC__
constexpr unsigned block_size = 128;
constexpr unsigned warp_size = 32;
constexpr unsigned all_lanes = 0xffffffff;
/// Enough to fill a large GPU.
constexpr std::uint64_t most_warps = 8192;

/// Long pairs get a warp each, since a chunk has too few of them to keep a GPU busy with one thread
/// each.
__device__ bool is_long(const Pairs& pairs, std::uint64_t pair) {
  return pairs.a[pair].size() > 1024 || pairs.b[pair].size() > 1024;
}

__global__ void short_pairs_kernel(Pairs pairs, Rows<std::uint64_t> out) {
  const std::uint64_t pair = std::uint64_t{blockIdx.x} * block_size + threadIdx.x;
  if (pair < out.items() && !is_long(pairs, pair)) out[pair] = pairs.distance(pair);
}

/// As `edit_distance`, with a band in each lane. A lane runs one column behind the lane above it,
/// which hands it that column's delta.
__device__ std::uint64_t warp_edit_distance(Letters a, Letters b, std::uint8_t* deltas) {
  const unsigned lane = threadIdx.x % warp_size;
  std::int64_t growth = 0;
  for (std::uint64_t first = 0; first < a.size(); first += warp_size * Band::height) {
    Band band(a, first + lane * Band::height);
    Delta delta = 0;
    for (std::uint64_t step = 0; step < b.size() + warp_size - 1; ++step) {
      delta = __shfl_up_sync(all_lanes, delta, 1);
      // Until a lane reaches its first column, the subtraction wraps round, so the test below skips
      // the step.
      const std::uint64_t column = step - lane;
      if (column < b.size()) {
        if (lane == 0) delta = first == 0 ? rises : Delta{deltas[column]};
        delta = band.advance(upper_case(b[column]), delta);
        if (lane == warp_size - 1) deltas[column] = static_cast<std::uint8_t>(delta);
      }
    }
    growth += band.growth();
    // The first lane will read what the last has written.
    __syncwarp();
  }
  for (int other = 1; other < int{warp_size}; other *= 2)
    growth += __shfl_xor_sync(all_lanes, growth, other);
  return b.size() + static_cast<std::uint64_t>(growth);
}

__global__ void long_pairs_kernel(Pairs pairs, Rows<std::uint64_t> out) {
  const unsigned thread = blockIdx.x * block_size + threadIdx.x;
  const unsigned warps = gridDim.x * block_size / warp_size;
  for (std::uint64_t pair = thread / warp_size; pair < out.items(); pair += warps) {
    if (!is_long(pairs, pair)) continue;
    const auto distance = warp_edit_distance(pairs.a[pair], pairs.b[pair], pairs.deltas(pair));
    if (thread % warp_size == 0) out[pair] = distance;
  }
}

void align_on_gpu(Chunk& chunk, Records<const char> a, Records<const char> b,
                  Records<std::uint8_t> scratch, Rows<std::uint64_t> out) {
  const Pairs pairs{a, b, scratch};
  const std::uint64_t warps = std::min(out.items(), most_warps);
  short_pairs_kernel<<<blocks(out.items(), block_size), block_size, 0, chunk.stream()>>>(pairs,
                                                                                         out);
  long_pairs_kernel<<<blocks(warps * warp_size, block_size), block_size, 0, chunk.stream()>>>(pairs,
                                                                                              out);
}
#else
constexpr NoGpuCode align_on_gpu;
#endif

void align_on_cpu(Chunk& chunk, Records<const char> a, Records<const char> b,
                  Records<std::uint8_t> scratch, Rows<std::uint64_t> out) {
  const Pairs pairs{a, b, scratch};
  stoppable_ranges(out.items(), chunk.stop_token(), [&](std::uint64_t first, std::uint64_t end) {
    for (std::uint64_t pair = first; pair < end; ++pair) out[pair] = pairs.distance(pair);
  });
}

}  // namespace

Channel<std::uint64_t> edit_distances(Pipeline& job, Ragged<char> a, Ragged<char> b,
                                      std::uint64_t typical_a, std::uint64_t typical_b) {
  // No stage reads this channel: it is scratch that grows with the letters, not with the pairs.
  const auto scratch = job.ragged<std::uint8_t>(b, {.name = "deltas"});
  const auto distances = job.channel<std::uint64_t>({.name = "distances"});
  const auto bands = static_cast<double>(divide_up(typical_a, Band::height));
  job.stage("align", reads(a), reads(b), writes(scratch), writes(distances), align_on_gpu)
      .on_cpu(align_on_cpu)
      .cost({.operations = 140 * bands * static_cast<double>(typical_b + Band::height)});
  return distances;
}

Program align_program(std::uint64_t pairs, std::uint64_t letters_a, std::uint64_t letters_b) {
  const Array offsets{Type::u64, {pairs + 1}};
  return {.name = "align",
          .inputs = {{Type::u8, {letters_a}}, offsets, {Type::u8, {letters_b}}, offsets},
          .outputs = {{Type::u64, {pairs}}},
          .prepare = one_pipeline([=](Pipeline& job, const Ports& ports) {
            const auto& in = ports.inputs;
            const auto a = job.ragged_input<char>(in[0], values_of<std::uint64_t>(in[1]));
            const auto b = job.ragged_input<char>(in[2], values_of<std::uint64_t>(in[3]));
            const std::uint64_t count = std::max<std::uint64_t>(pairs, 1);
            job.output(edit_distances(job, a, b, letters_a / count, letters_b / count),
                       ports.outputs[0]);
          }),
          .reference = align_reference};
}

std::vector<Launch> align_kernels() {
#ifdef __CUDACC__
  return {launch_of("short pairs", short_pairs_kernel, block_size),
          launch_of("long pairs", long_pairs_kernel, block_size)};
#else
  return {};
#endif
}

}  // namespace sluice::pipelines
