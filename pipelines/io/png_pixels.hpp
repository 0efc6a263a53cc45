#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "io/image.hpp"

namespace sluice::io {

/// Filters and deflates the rows of a PNG on all cores, which libpng cannot.
///
/// Each *piece* of rows is deflated apart and ends on a whole byte, so the pieces join into one
/// zlib stream. Their size depends on the image alone, and so the file's bytes do too.
class PngPixels {
 public:
  /// Gets the stream in order, as the content of one IDAT chunk at a time.
  using Emit = std::function<void(std::span<const std::uint8_t>)>;

  PngPixels(const Image& image, Emit emit);

  /// The samples are big-endian. The last row ends the stream.
  void add_row(std::span<const std::byte> row);

 private:
  void deflate_held_rows();

  Emit emit_;
  std::uint64_t row_bytes_;
  std::uint64_t pixel_bytes_;
  std::uint64_t piece_rows_;
  std::uint64_t most_held_bytes_;
  std::uint64_t rows_left_;
  std::vector<std::uint8_t> held_;
  /// The Adler-32 of all that has been emitted.
  std::uint64_t checksum_ = 1;
  bool begun_ = false;
};

}  // namespace sluice::io
