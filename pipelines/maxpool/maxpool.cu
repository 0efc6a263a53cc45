#include "maxpool/maxpool.hpp"

#include <cmath>

#include "grid/block.hpp"
#include "grid/raster.hpp"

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

template <class T>
void define(Pipeline& job, const Ports& ports, const Raster& raster) {
  // A narrow image gets tall tiles, so that all of a block's threads have work.
  const auto columns = static_cast<int>(std::min<std::uint64_t>(raster.width(), most_tile_columns));
  const int rows = tile_values / columns - (window - 1);
  const auto pool = [=](Chunk& chunk, Rows<const T> in, Rows<T> out) {
    run_blocks(chunk.stream(), Maxpool<T>{in, out, static_cast<std::int64_t>(raster.channels),
                                          Tiling(in.items(), in.width(), rows, columns)});
  };

  const auto image = job.input<T>(ports.inputs[0], {.width = raster.width(), .name = "image"});
  const auto pooled = job.channel<T>({.width = raster.width(), .name = "pooled"});
  const auto values = static_cast<double>(raster.width());
  // Repeating the last row changes no maximum, so `clamp` has the effect of cutting the window at
  // the bottom edge.
  job.stage("maxpool", reads(image, {.after = window - 1, .edge = Edge::clamp}), writes(pooled),
            pool)
      .on_cpu(pool)
      .allow_cuda_graph()
      .cost({.operations = 100 * values, .bytes = 2 * sizeof(T) * values});
  job.output(pooled, ports.outputs[0]);
}

}  // namespace

Program maxpool_program(const Array& array) {
  return {.name = "maxpool",
          .inputs = {array},
          .outputs = {array},
          .prepare = one_pipeline([array](Pipeline& job, const Ports& ports) {
            with_type(array.type,
                      [&](auto zero) { define<decltype(zero)>(job, ports, Raster(array)); });
          }),
          .reference = [array](const Ports& ports) { maxpool_reference(array, ports); }};
}

command::Entry maxpool_entry() {
  using namespace command;
  return {
      .name = "maxpool",
      .summary = "the largest value in the 4x4 window that starts at each position",
      .inputs = {"IMAGE"},
      .program = [](const Call&,
                    const std::vector<Input>& inputs) { return maxpool_program(inputs[0].array); },
      .generate =
          [](const Call& call, std::uint64_t size) {
            return std::vector{random_input(square_array(call, Type::f32, size), 1)};
          },
      .kernels = {block_launch<Maxpool<float>>("maxpool")},
      .appearance = same_appearance};
}

}  // namespace sluice::pipelines
