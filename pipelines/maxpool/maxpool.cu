#include "maxpool/maxpool.hpp"

#include <cmath>

#include "grid/block.hpp"
#include "grid/groups.hpp"
#include "shared/instantiate.hpp"

namespace sluice::pipelines {
namespace {

constexpr int window = 4;
constexpr int tile_values = 4096;
constexpr int most_tile_columns = 128;

/// Of two equal values it returns the first, which also decides between 0 and -0.
template <class T>
SLUICE_FN T larger(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(a)) return a;
  }
  return a >= b ? a : b;
}

template <class T>
struct Maxpool {
  struct Shared {
    T across[tile_values];
  };

  Rows<const T> in;
  Rows<T> out;
  std::int64_t channels;
  Tiling tiling;

  std::int64_t blocks() const { return tiling.size(); }

  SLUICE_FN void operator()(std::int64_t block, Shared& shared) const {
    const Tile tile = tiling[block];
    const auto width = static_cast<std::int64_t>(in.width());

    // Along the rows, the three below the tile included. Neighbouring threads share cache lines.
    phase((tile.rows + window - 1) * tile.columns, [&](int i) {
      const std::int64_t column = tile.left + i % tile.columns;
      const T* const first = &in(tile.top + i / tile.columns, column);
      T most = *first;
      for (int step = 1; step < window; ++step) {
        if (column + step * channels < width) most = larger(most, first[step * channels]);
      }
      shared.across[i] = most;
    });

    // Down the columns.
    phase(tile.rows * tile.columns, [&](int i) {
      T most = shared.across[i];
      for (int step = 1; step < window; ++step)
        most = larger(most, shared.across[i + step * tile.columns]);
      out(tile.top + i / tile.columns, tile.left + i % tile.columns) = most;
    });
  }
};

}  // namespace

std::vector<Launch> maxpool_kernels() { return {block_launch<Maxpool<float>>("maxpool")}; }

}  // namespace sluice::pipelines

namespace sluice::ops {

template <Number T>
Channel<T> maxpool(Pipeline& job, Channel<T> image, const MaxpoolOptions& options) {
  using namespace pipelines;
  const std::uint64_t width = job.width(image);
  groups_in(width, options.samples_per_pixel, "maxpool", "samples_per_pixel");
  const auto samples = static_cast<std::int64_t>(options.samples_per_pixel);
  // A narrow image gets tall tiles, so that all of a block's threads have work.
  const auto columns = static_cast<int>(std::min<std::uint64_t>(width, most_tile_columns));
  const int rows = tile_values / columns - (window - 1);
  const auto pool = [=](Chunk& chunk, Rows<const T> in, Rows<T> out) {
    run_blocks(chunk.stream(),
               Maxpool<T>{in, out, samples, Tiling(in.items(), in.width(), rows, columns)});
  };

  const auto pooled = job.channel_like<T>(image, "pooled");
  const auto values = static_cast<double>(width);
  // Repeating the last row changes no maximum, so `clamp` has the effect of cutting the window at
  // the bottom edge.
  job.stage("maxpool", reads(image, {.after = window - 1, .edge = Edge::clamp}), writes(pooled),
            pool)
      .on_cpu(pool)
      .allow_cuda_graph()
      .cost({.operations = 100 * values, .bytes = 2 * sizeof(T) * values});
  return pooled;
}

SLUICE_INSTANTIATE(maxpool);

}  // namespace sluice::ops
