#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>

#include <sluice/ops.hpp>

#include "grid/block.hpp"

namespace sluice::pipelines {

/// A block computes one tile of results, and each of its threads `Run` neighbouring ones.
///
/// Where every M-th result is kept, taps r, r + M, r + 2M and so on meet only every M-th sample.
/// Each such set of taps is an ordinary short filter on those samples, which then lie side by side
/// in shared memory. A result adds up its terms in one order, whatever its tile and `Run` are.
template <class T, class Out, int Run>
struct FirTile {
  // Threads read `Run` values apart, and only an odd stride keeps them on different banks.
  static_assert(Run % 2 == 1);

  using Sum = ops::Real<T>;
  static constexpr int results = block_threads * Run;
  static constexpr int taps_at_once = 256;

  struct Shared {
    /// In reverse, so that tap j meets sample k + j for result k.
    Sum taps[taps_at_once];
    Sum samples[results + taps_at_once - 1];
    Sum sums[results];
  };

  /// It has a halo of one sample less than there are taps.
  Rows<const T> in;
  std::span<const float> taps;
  Rows<Out> out;
  std::int64_t every;

  std::int64_t blocks() const { return sluice::blocks(out.items(), results); }

  SLUICE_FN void operator()(std::int64_t block, Shared& shared) const {
    const std::int64_t first = block * results;
    const std::int64_t left = static_cast<std::int64_t>(out.items()) - first;
    const int count = left < results ? static_cast<int>(left) : results;
    const auto all_taps = static_cast<std::int64_t>(taps.size());

    phase(results, [&](int i) { shared.sums[i] = 0; });
    for (std::int64_t set = 0; set < every && set < all_taps; ++set) {
      for (std::int64_t lowest = set; lowest < all_taps; lowest += taps_at_once * every) {
        const std::int64_t more = (all_taps - 1 - lowest) / every;
        const int used = more < taps_at_once ? static_cast<int>(more) + 1 : taps_at_once;
        const std::int64_t highest = lowest + (used - 1) * every;
        phase(results + used - 1, [&](int i) {
          if (i < used) shared.taps[i] = taps[static_cast<std::size_t>(highest - i * every)];
          const bool exists = i < count + used - 1;
          shared.samples[i] = exists ? static_cast<Sum>(in[(first + i) * every - highest]) : 0;
        });
        phase((count + Run - 1) / Run, [&](int thread) { add_terms(shared, thread * Run, used); });
      }
    }
    phase(count, [&](int i) { out[first + i] = static_cast<Out>(shared.sums[i]); });
  }

  /// The samples slide through registers, so `Run` products take one load of a sample and one of a
  /// tap.
  static SLUICE_FN void add_terms(Shared& shared, int first, int used) {
    Sum window[std::size_t{Run}]{};
    Sum sums[std::size_t{Run}]{};
    for (int i = 1; i < Run; ++i) window[i] = shared.samples[first + i - 1];
#ifdef __CUDA_ARCH__
#pragma unroll Run
#endif
    for (int j = 0; j < used; ++j) {
      for (int i = 1; i < Run; ++i) window[i - 1] = window[i];
      window[Run - 1] = shared.samples[first + j + Run - 1];
      for (int i = 0; i < Run; ++i) sums[i] = multiply_add(shared.taps[j], window[i], sums[i]);
    }
    for (int i = 0; i < Run; ++i) shared.sums[first + i] += sums[i];
  }

  /// Left to itself, the compiler might fuse these for one `Run` and not for another.
  static SLUICE_FN Sum multiply_add(Sum a, Sum b, Sum c) {
#ifdef __CUDA_ARCH__
    return std::fma(a, b, c);
#else
    return a * b + c;
#endif
  }
};

}  // namespace sluice::pipelines
