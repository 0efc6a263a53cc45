#pragma once

#include <algorithm>
#include <cstdint>

#include "box/box.hpp"
#include "grid/block.hpp"

namespace sluice::pipelines {

/// A block filters one channel of a tile, with two sums that slide: each step adds the value that
/// enters the window and takes off the one that leaves it.
template <class T>
class BoxFilter {
  /// The usual tile has `usual_rows` rows of `usual_span` column sums. Those include the columns on
  /// either side of the tile that its windows reach.
  static constexpr int usual_span = 512;
  static constexpr int usual_rows = 15;
  static constexpr int capacity = (usual_span + 1) * usual_rows;

 public:
  struct Shared {
    std::uint32_t sums[capacity];
    T means[capacity];
  };

  BoxFilter(Rows<const T> in, Rows<T> out, std::uint64_t columns, const BoxOptions& options)
      : in_(in),
        out_(out),
        columns_(static_cast<std::int64_t>(columns)),
        channels_(static_cast<std::int64_t>(options.samples_per_pixel)),
        window_(static_cast<int>(options.window)),
        reflect_(options.border == Edge::reflect),
        bias_(options.nearest ? static_cast<std::uint32_t>(window_ * window_ / 2) : 0),
        // Odd, so that threads on neighbouring rows use different banks.
        pitch_(std::clamp(2 * window_, usual_span, capacity - 1) + 1),
        tiling_(in.items(), columns, capacity / pitch_, pitch_ - window_) {}

  std::int64_t blocks() const { return tiling_.size() * channels_; }

  SLUICE_FN void operator()(std::int64_t block, Shared& shared) const {
    const Tile tile = tiling_[block / channels_];
    const std::int64_t channel = block % channels_;
    const auto width = static_cast<std::int64_t>(in_.width());
    const int radius = window_ / 2;

    // A thread slides down a column. The rows above and below the chunk are its halo.
    phase(tile.columns + window_ - 1, [&](int i) {
      const T* leaving =
          &in_(tile.top - radius, inside(tile.left - radius + i) * channels_ + channel);
      const T* entering = leaving;
      std::uint32_t sum = 0;
      for (int row = 1; row < window_; ++row, entering += width) sum += *entering;
      for (int row = 0; row < tile.rows; ++row) {
        sum += entering[row * width];
        shared.sums[row * pitch_ + i] = sum;
        sum -= leaving[row * width];
      }
    });

    // A thread slides along part of a row: at least a window's length, since starting the sum costs
    // a whole window.
    const int run = std::max(window_, 31);
    const auto area = static_cast<std::uint32_t>(window_ * window_);
    phase((tile.columns + run - 1) / run * tile.rows, [&](int i) {
      const int first = i / tile.rows * run;
      const int start = i % tile.rows * pitch_ + first;
      const int end = start + std::min(run, tile.columns - first);
      std::uint64_t sum = bias_;
      for (int at = start; at < start + window_ - 1; ++at) sum += shared.sums[at];
      for (int at = start; at < end; ++at) {
        sum += shared.sums[at + window_ - 1];
        shared.means[at] = static_cast<T>(sum / area);
        sum -= shared.sums[at];
      }
    });

    // Neighbouring threads store neighbouring pixels.
    phase(tile.columns, [&](int i) {
      T* const top = &out_(tile.top, (tile.left + i) * channels_ + channel);
      for (int row = 0; row < tile.rows; ++row) top[row * width] = shared.means[row * pitch_ + i];
    });
  }

 private:
  /// The column that stands in for one beyond the border.
  SLUICE_FN std::int64_t inside(std::int64_t column) const {
    const std::int64_t last = columns_ - 1;
    if (column >= 0 && column <= last) return column;
    if (!reflect_ || last == 0) return column < 0 ? 0 : last;
    const std::int64_t folded = (column < 0 ? -column : column) % (2 * last);
    return folded <= last ? folded : 2 * last - folded;
  }

  Rows<const T> in_;
  Rows<T> out_;
  std::int64_t columns_;
  std::int64_t channels_;
  int window_;
  bool reflect_;
  std::uint32_t bias_;
  int pitch_;
  Tiling tiling_;
};

}  // namespace sluice::pipelines
