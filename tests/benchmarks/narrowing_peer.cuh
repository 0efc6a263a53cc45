#pragma once

// The hand-written peer of a packed sum. It is told that the values fit a byte, and so checks
// nothing, and its kernel adds the bytes without widening them.

#include "peers.cuh"

namespace peers {

template <class Total>
__global__ void add_bytes(const uint4* bytes, Total* total) {
  const uint4 mine = bytes[blockIdx.x * blockDim.x + threadIdx.x];
  unsigned sum =
      __vsadu4(mine.x, 0) + __vsadu4(mine.y, 0) + __vsadu4(mine.z, 0) + __vsadu4(mine.w, 0);
  for (int distance = 16; distance != 0; distance /= 2) sum += __shfl_down_sync(~0U, sum, distance);
  if (threadIdx.x % 32 == 0) atomicAdd(total, Total{sum});
}

/// The bytes come out in another order, which a sum does not mind.
__attribute__((target("avx2"))) inline void narrow(std::uint8_t* to, const std::int32_t* from,
                                                   std::size_t count) {
  for (std::size_t i = 0; i < count; i += 32) {
    __builtin_prefetch(from + i + 2048, 0, 2);
    __builtin_prefetch(from + i + 2064, 0, 2);
    const auto* const in = reinterpret_cast<const __m256i*>(from + i);
    const __m256i low = _mm256_packus_epi32(_mm256_loadu_si256(in), _mm256_loadu_si256(in + 1));
    const __m256i high =
        _mm256_packus_epi32(_mm256_loadu_si256(in + 2), _mm256_loadu_si256(in + 3));
    _mm256_stream_si256(reinterpret_cast<__m256i*>(to + i), _mm256_packus_epi16(low, high));
  }
  _mm_sfence();
}

/// Each thread takes pieces in turn, and fills one of its two pinned buffers while the other is on
/// its way.
class NarrowedSum {
 public:
  static constexpr std::size_t piece = std::size_t{1} << 20;

  explicit NarrowedSum(std::size_t threads) : buffers_(2 * threads) {
    check(cudaMallocHost(&pinned_, buffers_.size() * piece));
    check(cudaMalloc(&device_, buffers_.size() * piece));
    check(cudaMalloc(&total_, sizeof *total_));
    for (auto& stream : buffers_) check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  }
  NarrowedSum(const NarrowedSum&) = delete;
  NarrowedSum& operator=(const NarrowedSum&) = delete;
  ~NarrowedSum() {
    cudaFreeHost(pinned_);
    cudaFree(device_);
    cudaFree(total_);
    for (auto* stream : buffers_) cudaStreamDestroy(stream);
  }

  /// `count` is a multiple of `piece`.
  std::uint64_t operator()(const std::int32_t* values, std::size_t count) {
    check(cudaMemset(total_, 0, sizeof *total_));
    check(cudaDeviceSynchronize());
    std::atomic<std::size_t> next = 0;
    const auto work = [&](std::size_t buffer) {
      for (std::size_t first = next.fetch_add(piece); first < count;
           first = next.fetch_add(piece), buffer ^= 1) {
        cudaStream_t stream = buffers_[buffer];
        const std::size_t at = buffer * piece;
        check(cudaStreamSynchronize(stream));
        narrow(pinned_ + at, values + first, piece);
        check(cudaMemcpyAsync(device_ + at, pinned_ + at, piece, cudaMemcpyDefault, stream));
        add_bytes<<<piece / sizeof(uint4) / 256, 256, 0, stream>>>(
            reinterpret_cast<const uint4*>(device_ + at), total_);
      }
    };
    {
      std::vector<std::jthread> others;
      for (std::size_t buffer = 2; buffer < buffers_.size(); buffer += 2)
        others.emplace_back(work, buffer);
      work(0);
    }
    check(cudaDeviceSynchronize());
    unsigned long long total = 0;
    check(cudaMemcpy(&total, total_, sizeof total, cudaMemcpyDefault));
    return total;
  }

 private:
  /// The stream of each.
  std::vector<cudaStream_t> buffers_;
  std::uint8_t* pinned_ = nullptr;
  std::uint8_t* device_ = nullptr;
  unsigned long long* total_ = nullptr;
};

}  // namespace peers
