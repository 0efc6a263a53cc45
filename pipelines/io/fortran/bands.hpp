#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include <sluice/graph/source.hpp>

#include "io/fortran/block.hpp"

namespace sluice::io {

/// Reads a Fortran-order array in C order, straight from its file.
///
/// A few rows of such an array are scattered over the whole file, a few bytes in each column. So
/// the file is read a *band* of many rows at a time, and requests are served from the bands that
/// were used last. One axis divides the array into bands. A band has a single index on each axis
/// before that one, a range of indices on it, and all indices on the later axes; so its values are
/// consecutive in C order. Each combination of the later indices is one *column* of the band.
///
/// Several threads may read at once.
class FortranBands {
 public:
  static constexpr std::size_t bands_kept = 4;

  /// Borrows `file`. An array that fits in `bands_kept` times `band_bytes` is a single band.
  FortranBands(Reader& file, std::vector<std::uint64_t> shape, std::size_t value_bytes,
               std::uint64_t band_bytes);

  /// Whether loading each band once reads the file just once, in pieces that are worth a call.
  bool efficient() const;

  /// Fills `into` as `Reader::read` does. But it gives up and returns false before the bytes in all
  /// bands that it has ever loaded would pass those that it has delivered by more than `allowance`.
  bool read(std::uint64_t offset, std::span<std::byte> into, std::uint64_t allowance);

 private:
  struct Band {
    /// Its values, counted in C order.
    std::uint64_t first = 0;
    std::uint64_t count = 0;
    std::mutex loading;
    std::optional<FortranBlock> values;
  };

  std::shared_ptr<Band> band_with(std::uint64_t value, std::uint64_t allowance);
  FortranBlock load(const Band& band) const;

  Reader& file_;
  std::vector<std::uint64_t> shape_;
  std::size_t value_bytes_;
  /// The axis that divides the bands, the length of their range on it, and their columns.
  std::size_t axis_;
  std::uint64_t range_ = 0;
  std::uint64_t columns_ = 1;

  std::mutex mutex_;
  std::deque<std::shared_ptr<Band>> recent_;
  std::uint64_t loaded_bytes_ = 0;
  std::uint64_t delivered_bytes_ = 0;
};

}  // namespace sluice::io
