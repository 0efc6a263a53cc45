#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>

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
  std::uint64_t pixel_bytes_;
  std::uint64_t piece_bytes_;
  std::uint64_t rows_left_;
  /// Rows that wait to be deflated. They take `held_` of its `room_` bytes.
  std::unique_ptr<std::uint8_t[]> filtered_;
  std::uint64_t room_ = 0;
  std::uint64_t held_ = 0;
  /// The Adler-32 of all that has been emitted.
  std::uint64_t checksum_ = 1;
  bool begun_ = false;
};

}  // namespace sluice::io
