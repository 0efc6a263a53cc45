#pragma once

#include <cstdint>
#include <string>

#include "io/image.hpp"
#include "io/tiff/handle.hpp"

namespace sluice::io {

/// How one page of a TIFF is stored. A *block* is a strip or a tile: what is compressed together.
struct TiffPage {
  /// What turns its samples into those of `image`.
  enum class Colours { as_stored, inverted, palette, xyz, by_libtiff };

  /// Its number from 1, and where its tags are.
  std::uint64_t number = 1;
  std::uint64_t offset = 0;
  /// With `is_float16`, the type is that of the bits: uint16.
  Image image{};
  bool is_float16 = false;
  Colours colours = Colours::as_stored;
  /// Of a sample, as it is stored.
  unsigned bits = 8;
  /// More than 1 where each channel has blocks of its own.
  std::uint32_t planes = 1;
  /// Of a pixel in one plane.
  std::uint32_t samples = 1;
  bool tiled = false;
  /// Its strips are too large to decode whole. A block is then any run of rows, and they can only
  /// be decoded in order.
  bool by_rows = false;
  std::uint32_t block_rows = 1;
  std::uint32_t block_columns = 1;

  /// Of a row of a block, as libtiff gives it.
  std::uint64_t block_row_bytes() const {
    return (std::uint64_t{block_columns} * samples * bits + 7) / 8;
  }
  std::string title() const { return "page " + std::to_string(number); }
  bool operator==(const TiffPage&) const = default;
};

/// The page that `tiff` is at, which this makes ready for decoding. Throws `InputError` for one
/// that is not supported.
TiffPage read_tiff_page(TiffHandle& tiff, std::uint64_t number);

}  // namespace sluice::io
