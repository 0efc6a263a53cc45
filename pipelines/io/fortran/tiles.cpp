// A *tile* is a box within the array. Its values lie in *runs*: stretches that are consecutive in a
// file. In Fortran order the runs are long if the tile covers the first axes, and in C order if it
// covers the last. A tile that does both, and is thin on the axes between, moves from one order to
// the other in runs of about the square root of its size, whatever the shape of the array.
#include "io/fortran/tiles.hpp"

#include <algorithm>
#include <cmath>

#include <sluice/graph/parallel.hpp>
#include <sluice/graph/stop.hpp>

#include "io/fortran/block.hpp"

namespace sluice::io {
namespace {

using Lengths = std::vector<std::uint64_t>;

/// Each holds a tile in both orders.
constexpr std::uint64_t copying_threads = 4;

/// The shape of a tile of at most `most` values.
Lengths tile_shape(const Lengths& shape, std::uint64_t most) {
  Lengths tile(shape.size(), 1);
  // Returns whether the tile now covers the axis.
  const auto grow = [&](std::size_t axis, std::uint64_t values) {
    tile[axis] = std::min(shape[axis], values / (product_of(tile) / tile[axis]));
    return tile[axis] == shape[axis];
  };
  const auto root = static_cast<std::uint64_t>(std::sqrt(static_cast<double>(most)));
  for (std::size_t axis = 0; axis < shape.size() && grow(axis, root);) ++axis;
  for (std::size_t axis = shape.size(); axis > 0 && grow(axis - 1, most);) --axis;
  return tile;
}

/// The part of an array's `length` that a tile takes: `count` indices from `first` on.
struct TileAxis {
  std::uint64_t length;
  std::uint64_t first;
  std::uint64_t count;
};

/// The `index`th tile of the array, in Fortran order.
std::vector<TileAxis> tile_at(const Lengths& shape, const Lengths& tile, std::uint64_t index) {
  std::vector<TileAxis> axes;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::uint64_t tiles = divide_up(shape[axis], tile[axis]);
    const std::uint64_t first = index % tiles * tile[axis];
    axes.push_back({shape[axis], first, std::min(tile[axis], shape[axis] - first)});
    index /= tiles;
  }
  return axes;
}

/// Calls `move(offset, bytes)` for each run of a tile, with its place in the file and its part of
/// `tile`. In both, neighbours along the first of `axes` are adjacent.
template <class Move>
void for_each_run(const std::vector<TileAxis>& axes, std::size_t value_bytes,
                  std::span<std::byte> tile, Move move) {
  std::uint64_t run_bytes = value_bytes;
  for (const TileAxis& axis : axes) {
    run_bytes *= axis.count;
    if (axis.count < axis.length) break;
  }
  for (std::uint64_t at = 0; at < tile.size(); at += run_bytes) {
    std::uint64_t offset = 0;
    std::uint64_t stride = value_bytes;
    std::uint64_t rest = at / value_bytes;
    for (const TileAxis& axis : axes) {
      offset += (axis.first + rest % axis.count) * stride;
      stride *= axis.length;
      rest /= axis.count;
    }
    move(offset, tile.subspan(at, run_bytes));
  }
}

/// Copies tile after tile through the same memory, since fresh pages cost as much as the copying.
class TileCopier {
 public:
  TileCopier(const Lengths& largest, std::size_t value_bytes)
      : value_bytes_(value_bytes),
        block_(largest, value_bytes),
        in_c_order_(block_.bytes().size()) {}

  void copy(std::vector<TileAxis> axes, Reader& from, const TemporaryFile& to) {
    Lengths shape(axes.size());
    std::ranges::transform(axes, shape.begin(), &TileAxis::count);
    block_.reshape(shape);
    for_each_run(axes, value_bytes_, block_.bytes(),
                 [&](std::uint64_t offset, std::span<std::byte> run) { from.read(offset, run); });

    const auto values = std::span(in_c_order_).first(block_.bytes().size());
    block_.read_in_c_order(0, values);
    std::ranges::reverse(axes);
    for_each_run(axes, value_bytes_, values,
                 [&](std::uint64_t offset, std::span<std::byte> run) { to.write(offset, run); });
  }

 private:
  std::size_t value_bytes_;
  FortranBlock block_;
  std::vector<std::byte> in_c_order_;
};

}  // namespace

void copy_in_c_order(Reader& file, const std::vector<std::uint64_t>& shape, std::size_t value_bytes,
                     std::uint64_t memory_bytes, const TemporaryFile& copy) {
  const std::uint64_t most = memory_bytes / (2 * copying_threads) / value_bytes;
  const Lengths tile = tile_shape(shape, std::max<std::uint64_t>(most, 1));
  std::uint64_t tiles = 1;
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    tiles *= divide_up(shape[axis], tile[axis]);

  // The run's workers cannot do this, since each of them that reads is waiting for it.
  const std::stop_token stop = task_stop_token();
  parallel_ranges(tiles, divide_up(tiles, copying_threads),
                  [&](std::uint64_t first, std::uint64_t end) {
                    TileCopier copier(tile, value_bytes);
                    for (std::uint64_t index = first; index < end; ++index) {
                      if (stop.stop_requested()) throw Cancelled();
                      copier.copy(tile_at(shape, tile, index), file, copy);
                    }
                  });
}

}  // namespace sluice::io
