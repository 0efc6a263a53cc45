#include <algorithm>

#include "measure/floor.hpp"

namespace sluice::detail {
namespace {

struct alignas(16) WideWord {
  std::uint64_t low;
  std::uint64_t high;
};

/// Each thread reads its share of one array and then writes its share of the other, as in a map.
struct Traffic {
  WideWord* from;
  std::uint64_t reads;
  WideWord* to;
  std::uint64_t writes;
  std::uint64_t threads;
  /// Not 0. The compiler cannot know that, and so makes the loads even where nothing is stored.
  std::uint64_t start = 1;

  SLUICE_FN void operator()(std::uint64_t thread) const {
    std::uint64_t bits = start;
    for (std::uint64_t i = thread; i < reads; i += threads) {
      const WideWord value = from[i];
      bits |= value.low | value.high;
    }
    for (std::uint64_t i = thread; i < writes; i += threads) to[i] = {bits, bits};
    if (bits == 0) *from = {};
  }
};

}  // namespace

Kernel traffic_kernel(std::span<std::byte> read, std::span<std::byte> written) {
  const std::uint64_t reads = read.size() / sizeof(WideWord);
  const std::uint64_t writes = written.size() / sizeof(WideWord);
  const std::uint64_t threads =
      std::max(std::min(reads, writes), divide_up(std::max(reads, writes), 4));
  return each("floor", threads,
              Traffic{reinterpret_cast<WideWord*>(read.data()), reads,
                      reinterpret_cast<WideWord*>(written.data()), writes, threads});
}

}  // namespace sluice::detail
