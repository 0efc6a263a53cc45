#pragma once

// One step of heat. Each product and sum is rounded on its own and in one order, on both backends,
// so that the bits are always the same.

#include <cstdint>

#include <sluice/pipeline/views.hpp>

namespace sluice::pipelines {

/// What lies within one item: a plane of several rows, or for 2 axes a single row.
struct HeatGrid {
  bool has_rows;
  std::int64_t columns;
  float rate;
};

/// A product that the compiler does not fuse with a sum. The host's flags see to the same.
SLUICE_FN inline float rounded_product(float a, float b) {
#ifdef __CUDA_ARCH__
  return __fmul_rn(a, b);
#else
  return a * b;
#endif
}

/// One call computes `N` neighbouring cells of a row, in `planes` planes, so that it loads each
/// cell of that pillar once. The items before and after are a halo.
template <int N>
struct HeatStep {
  static constexpr int planes = 4;

  struct alignas(N * sizeof(float)) Cells {
    float at[std::size_t{N}];
  };

  Rows<const float> in;
  Rows<float> out;
  HeatGrid grid;

  std::uint64_t calls() const { return divide_up(out.items(), planes) * (out.width() / N); }

  SLUICE_FN void operator()(std::uint64_t call) const {
    const auto width = static_cast<std::int64_t>(out.width());
    const std::int64_t first = static_cast<std::int64_t>(call) / (width / N) * planes;
    const std::int64_t cell = static_cast<std::int64_t>(call) % (width / N) * N;
    const std::int64_t column = cell % grid.columns;
    const std::int64_t up = cell < grid.columns ? 0 : -grid.columns;
    const std::int64_t down = cell + grid.columns >= width ? 0 : grid.columns;
    const std::int64_t left = column == 0 ? 0 : -1;
    const std::int64_t right = column + N == grid.columns ? N - 1 : N;
    const std::int64_t count = static_cast<std::int64_t>(out.items()) - first;

    // All loads come before the first store, which the compiler must assume to change them.
    const auto load = [](const float* at) { return *reinterpret_cast<const Cells*>(at); };
    const float* here = &in(first, cell);
    Cells behind = load(here - width);
    Cells middle = load(here);
    Cells results[planes];
    for (int plane = 0; plane < planes; ++plane, here += width) {
      if (plane >= count) break;
      const Cells ahead = load(here + width);
      const Cells above = load(here + up);
      const Cells below = load(here + down);
      for (int i = 0; i < N; ++i) {
        float sum = behind.at[i] + ahead.at[i];
        if (grid.has_rows) sum = sum + above.at[i] + below.at[i];
        sum = sum + (i == 0 ? here[left] : middle.at[i - 1]) +
              (i == N - 1 ? here[right] : middle.at[i + 1]);
        const float excess = sum - rounded_product(grid.has_rows ? 6.0F : 4.0F, middle.at[i]);
        results[plane].at[i] = middle.at[i] + rounded_product(grid.rate, excess);
      }
      behind = middle;
      middle = ahead;
    }
    for (int plane = 0; plane < planes; ++plane) {
      if (plane < count) *reinterpret_cast<Cells*>(&out(first + plane, cell)) = results[plane];
    }
  }
};

/// `in` has a halo of one item on each side. Both lie on 16 bytes if their rows do.
inline Kernel heat_step(Rows<const float> in, Rows<float> out, const HeatGrid& grid) {
  const auto kernel = [](const auto& step) { return each("heat", step.calls(), step); };
  return grid.columns % 4 == 0 ? kernel(HeatStep<4>{in, out, grid})
                               : kernel(HeatStep<1>{in, out, grid});
}

}  // namespace sluice::pipelines
