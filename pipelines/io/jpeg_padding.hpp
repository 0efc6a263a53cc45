#pragma once

#include <cstdint>

#include "io/stream.hpp"

namespace sluice::io {

/// Tells padding from damage among the scans of a JPEG.
///
/// libjpeg skips any bytes between the end of coded data and the next marker, and warns of their
/// number. Mostly that means damage, which threw the decoder out of step. But some cameras pad
/// their data with 0x00 or 0xFF. libjpeg does not show the bytes, and may add up those before
/// several restart markers into one warning. So this reads the file again, and compares the totals.
class JpegPadding {
 public:
  /// `first_scan` is the offset at which the coded data begins.
  JpegPadding(const Source& file, std::uint64_t first_scan) : input_(file, first_scan) {}

  /// Whether padding accounts for `skipped` more bytes, up to the first marker from `offset` on.
  bool explains(std::uint64_t skipped, std::uint64_t offset);

 private:
  ByteStream input_;
  /// Bytes of padding so far that no warning has counted.
  std::uint64_t unclaimed_ = 0;
};

}  // namespace sluice::io
