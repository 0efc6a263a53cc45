#pragma once

#include <algorithm>
#include <cstdint>

#include <sluice/pipeline/views.hpp>

#include "canny/planes.hpp"
#include "grid/block.hpp"

namespace sluice::pipelines {

/// Canny's local part: grey, Sobel, thinning and both thresholds. It reads two rows beyond the
/// chunk at each end, and gives a bit plane each of strong and of weak candidates.
template <class T>
struct Classify {
  static constexpr int tile_rows = 32;
  static constexpr int tile_words = 4;
  static constexpr int tile_columns = tile_words * word_bits;
  /// Both arrays have the tile's first pixel at [2][2].
  static constexpr int pitch = tile_columns + 4;

  struct Shared {
    std::uint8_t grey[(tile_rows + 4) * pitch];
    std::uint16_t magnitude[(tile_rows + 4) * pitch];
    Word strong[tile_rows * tile_words];
    Word weak[tile_rows * tile_words];
  };

  Rows<const T> in;
  Rows<Word> strong;
  Rows<Word> weak;
  /// Of the whole image.
  std::int64_t rows;
  std::int64_t columns;
  int channels;
  int low;
  int high;
  /// As in `CannyOptions`, with 0 for unset.
  int white;
  Tiling tiling{in.items(), static_cast<std::uint64_t>(columns), tile_rows, tile_columns};

  std::int64_t blocks() const { return tiling.size(); }

  SLUICE_FN void operator()(std::int64_t block, Shared& shared) const {
    const Tile tile = tiling[block];

    phase((tile.rows + 4) * pitch, [&](int i) {
      const std::int64_t x = tile.left + i % pitch - 2;
      const std::int64_t clamped = x < 0 ? 0 : std::min(x, columns - 1);
      shared.grey[i] = grey(&in(tile.top + i / pitch - 2, clamped * channels));
      if (i < tile.rows * tile_words) shared.strong[i] = shared.weak[i] = 0;
    });

    // The tile and one pixel around it.
    phase((tile.rows + 2) * (pitch - 2), [&](int i) {
      const int row = i / (pitch - 2) - 1;
      const int column = i % (pitch - 2) - 1;
      const std::int64_t y = static_cast<std::int64_t>(in.first()) + tile.top + row;
      const std::int64_t x = tile.left + column;
      const int at = (row + 2) * pitch + column + 2;
      const auto [dx, dy] = sobel(shared.grey + at);
      const bool in_image = y >= 0 && y < rows && x >= 0 && x < columns;
      shared.magnitude[at] = static_cast<std::uint16_t>(in_image ? size(dx) + size(dy) : 0);
    });

    // Past the last column the magnitude is 0, which is never a peak.
    phase(tile.rows * tile_columns, [&](int i) {
      const int at = (i / tile_columns + 2) * pitch + i % tile_columns + 2;
      const int magnitude = shared.magnitude[at];
      if (magnitude <= low || !is_peak(shared.magnitude + at, sobel(shared.grey + at))) return;
      Word* const plane = magnitude > high ? shared.strong : shared.weak;
      atomic_add(plane[i / word_bits], Word{1} << i % word_bits);
    });

    phase(tile.rows * tile_words, [&](int i) {
      if (i % tile_words * word_bits >= tile.columns) return;
      const std::int64_t word = tile.left / word_bits + i % tile_words;
      strong(tile.top + i / tile_words, word) = shared.strong[i];
      weak(tile.top + i / tile_words, word) = shared.weak[i];
    });
  }

  struct Gradient {
    int dx;
    int dy;
  };

  static SLUICE_FN int size(int value) { return value < 0 ? -value : value; }

  SLUICE_FN int to_8_bits(int sample) const {
    if (white == 0) return sample >> (8 * (sizeof(T) - 1));
    return sample >= white ? 255 : (255 * sample + white / 2) / white;
  }

  SLUICE_FN std::uint8_t grey(const T* pixel) const {
    const auto sample = [&](int channel) { return to_8_bits(pixel[channel]); };
    if (channels < 3) return static_cast<std::uint8_t>(sample(0));
    return static_cast<std::uint8_t>(
        (9798 * sample(0) + 19235 * sample(1) + 3735 * sample(2) + 16384) >> 15);
  }

  static SLUICE_FN Gradient sobel(const std::uint8_t* centre) {
    const int falling = centre[pitch + 1] - centre[-pitch - 1];
    const int rising = centre[-pitch + 1] - centre[pitch - 1];
    return {falling + rising + 2 * (centre[1] - centre[-1]),
            falling - rising + 2 * (centre[pitch] - centre[-pitch])};
  }

  /// Whether the magnitude at `m` is above its two neighbours along the gradient. Ties are broken
  /// as in OpenCV, hence the mix of > and >=.
  static SLUICE_FN bool is_peak(const std::uint16_t* m, Gradient gradient) {
    constexpr int tan_22_5 = 13573;  // In units of 2^-15.
    const int x = size(gradient.dx);
    const int y = size(gradient.dy) << 15;
    if (y < tan_22_5 * x) return *m > m[-1] && *m >= m[1];
    if (y > tan_22_5 * x + (x << 16)) return *m > m[-pitch] && *m >= m[pitch];
    const int diagonal = (gradient.dx ^ gradient.dy) < 0 ? pitch - 1 : pitch + 1;
    return *m > m[-diagonal] && *m > m[diagonal];
  }
};

}  // namespace sluice::pipelines
