#pragma once

// Myers's bit-parallel edit distance (1999). The table has a row for each letter of A and a column
// for each of B. Neighbouring cells differ by -1, 0 or 1, so two words hold 64 rows of a column.

#include <cstdint>
#include <span>

#include <sluice/error.hpp>
#include <sluice/graph/stop.hpp>

#include "shared/bits.hpp"

namespace sluice::pipelines {

using Letters = std::span<const char>;

/// A cell less its left neighbour: `rises` for 1, `falls` for -1, or 0.
using Delta = std::uint32_t;
constexpr Delta rises = 1;
constexpr Delta falls = 2;

SLUICE_FN inline std::uint32_t upper_case(char letter) {
  const std::uint32_t code = static_cast<unsigned char>(letter);
  return code - 'a' < 26 ? code - ('a' - 'A') : code;
}

/// 64 rows of the table, which move through it from left to right.
class Band {
 public:
  static constexpr std::uint64_t height = 64;

  /// The rows from `first` on, in column 0. Those past the end of `a` do no harm, and do not count.
  SLUICE_FN Band(Letters a, std::uint64_t first) {
    for (std::uint64_t row = 0; row < height && first + row < a.size(); ++row) {
      const std::uint64_t letter = upper_case(a[first + row]);
      for (int bit = 0; bit < 8; ++bit) planes_[bit] |= (letter >> bit & 1) << row;
      ++rows_;
    }
  }

  /// Moves to the next column, given the delta above the band. Returns the delta of the band's last
  /// row.
  SLUICE_FN Delta advance(std::uint32_t letter, Delta above) {
    std::uint64_t equal = ~std::uint64_t{0};
    for (int bit = 0; bit < 8; ++bit)
      equal &= planes_[bit] ^ (std::uint64_t{letter >> bit & 1} - 1);

    const std::uint64_t vertical = equal | down_;
    equal |= above / falls;
    const std::uint64_t horizontal = (((equal & up_) + up_) ^ up_) | equal;
    std::uint64_t rise = down_ | ~(horizontal | up_);
    std::uint64_t fall = up_ & horizontal;
    const auto below = static_cast<Delta>((rise >> 63) * rises | (fall >> 63) * falls);

    rise = rise << 1 | (above & rises);
    fall = fall << 1 | above / falls;
    up_ = fall | ~(vertical | rise);
    down_ = rise & vertical;
    return below;
  }

  /// In this column, the cell of its last row less the cell above its first.
  SLUICE_FN int growth() const {
    return count_ones(up_ & low_bits(rows_)) - count_ones(down_ & low_bits(rows_));
  }

 private:
  /// Plane k has bit k of each row's letter. The planes stand in for the usual table of matches by
  /// letter, which would not fit in registers.
  std::uint64_t planes_[8]{};
  /// The rows whose cell is one more, and one less, than the cell above.
  std::uint64_t up_ = ~std::uint64_t{0};
  std::uint64_t down_ = 0;
  std::uint32_t rows_ = 0;
};

/// By one thread, in strips of three bands, so that a short read takes one pass over `b`. `deltas`
/// has a byte for each letter of `b`, and carries a strip's last row to the next.
SLUICE_FN inline std::uint64_t edit_distance(Letters a, Letters b, std::uint8_t* deltas) {
  constexpr std::uint64_t strip = 3 * Band::height;
  // The distance is the last column's bottom cell. That column's top cell is the length of `b`, and
  // each band adds its growth.
  auto distance = static_cast<std::int64_t>(b.size());
  for (std::uint64_t first = 0; first < a.size(); first += strip) {
#ifndef __CUDA_ARCH__
    // One long pair can take minutes.
    if (first != 0 && task_stop_token().stop_requested()) throw Cancelled();
#endif
    Band top(a, first);
    Band middle(a, first + Band::height);
    Band bottom(a, first + 2 * Band::height);
    const bool more = first + strip < a.size();
    for (std::uint64_t column = 0; column < b.size(); ++column) {
      const std::uint32_t letter = upper_case(b[column]);
      Delta delta = first == 0 ? rises : Delta{deltas[column]};
      delta = bottom.advance(letter, middle.advance(letter, top.advance(letter, delta)));
      if (more) deltas[column] = static_cast<std::uint8_t>(delta);
    }
    distance += top.growth() + middle.growth() + bottom.growth();
  }
  return static_cast<std::uint64_t>(distance);
}

}  // namespace sluice::pipelines
