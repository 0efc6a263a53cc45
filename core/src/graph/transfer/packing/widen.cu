#include <algorithm>
#include <cstring>

#include "graph/transfer/packing/format.hpp"
#include "graph/transfer/packing/packing.hpp"

namespace sluice::detail::packing {
namespace {

/// Stores word `index` of each block of a group. `to` is the group's place, and has `bytes` left.
template <class Word>
SLUICE_FN void widen_words(std::byte* to, std::uint64_t bytes, const std::byte* group,
                           unsigned index) {
  const auto& header = *reinterpret_cast<const Header<Word>*>(group);
  const auto* const rows = reinterpret_cast<const Word*>(group + header_bytes);
  const bool aligned = reinterpret_cast<std::uintptr_t>(to) % sizeof(Word) == 0;
  for (unsigned block = 0; block < group_bytes / (block_words * sizeof(Word)); ++block) {
    const std::size_t at = (block * block_words + index) * sizeof(Word);
    if (at >= bytes) return;
    const Word word = word_at(header, rows, block, index);
    if (aligned && at + sizeof(Word) <= bytes) {
      *reinterpret_cast<Word*>(to + at) = word;
      continue;
    }
    // Values of other sizes, such as single bytes, need not begin or end where a word would.
    for (std::size_t i = 0; i < sizeof(Word) && at + i < bytes; ++i)
      to[at + i] = static_cast<std::byte>(word >> 8 * i);
  }
}

#ifdef __CUDACC__

/// A thread block widens one group. It first brings the group to shared memory, so that each byte
/// crosses the link once, in wide loads of which many are under way together.
template <class Word>
__global__ void widen(std::byte* to, std::uint64_t bytes, const std::byte* room) {
  constexpr unsigned header_quads = header_bytes / sizeof(uint4);
  constexpr unsigned rounds = group_bytes / sizeof(uint4) / block_words;
  __shared__ uint4 group[group_room / sizeof(uint4)];
  const auto* const from = reinterpret_cast<const uint4*>(room + blockIdx.x * group_room);

  if (threadIdx.x < header_quads) group[threadIdx.x] = from[threadIdx.x];
  __syncthreads();
  const std::size_t end = header_quads + reinterpret_cast<const Header<Word>*>(group)->rows() *
                                             row_bytes / sizeof(uint4);
  uint4 mine[rounds];
#pragma unroll
  for (unsigned round = 0; round < rounds; ++round) {
    const std::size_t quad = header_quads + round * block_words + threadIdx.x;
    mine[round] = quad < end ? from[quad] : uint4{};
  }
#pragma unroll
  for (unsigned round = 0; round < rounds; ++round)
    group[header_quads + round * block_words + threadIdx.x] = mine[round];
  __syncthreads();

  const std::uint64_t first = blockIdx.x * group_bytes;
  widen_words<Word>(to + first, bytes - first, reinterpret_cast<const std::byte*>(group),
                    threadIdx.x);
}

/// It stands for a copy, so it goes ahead of the blocks that other kernels still have waiting.
template <class Word>
void launch_widen(CudaStream stream, std::span<std::byte> to, const std::byte* room) {
  int lowest = 0;
  cudaLaunchAttribute priority{};
  priority.id = cudaLaunchAttributePriority;
  cudaDeviceGetStreamPriorityRange(&lowest, &priority.val.priority);
  const cudaLaunchConfig_t launch{
      blocks(to.size(), group_bytes), block_words, 0, stream, &priority, 1};
  // The backend checks for errors.
  cudaLaunchKernelEx(&launch, widen<Word>, to.data(), std::uint64_t{to.size()}, room);
}

#endif

}  // namespace

Kernel widen_kernel(std::span<std::byte> to, const std::byte* room, std::uint32_t word) {
  Kernel kernel{.name = "widen", .accesses = {{room, room_for(to.size()), false}, writes(to)}};
  with_word(word, [&]<class Word>(Word) {
    kernel.on_cpu = [=] {
      for (std::uint64_t at = 0; at < to.size(); at += group_bytes) {
        for (unsigned index = 0; index < block_words; ++index)
          widen_words<Word>(&to[at], to.size() - at, room + room_for(at), index);
      }
    };
#ifdef __CUDACC__
    kernel.on_gpu = [=](CudaStream stream) { launch_widen<Word>(stream, to, room); };
#endif
  });
  return kernel;
}

}  // namespace sluice::detail::packing
