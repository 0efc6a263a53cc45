#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "io/image.hpp"

namespace sluice::io {

struct BmpHeader {
  Image image{};
  Appearance appearance{};
  /// Of a pixel, as it is stored.
  unsigned bits = 0;
  bool top_down = false;
  bool run_length_coded = false;
  /// Where the pixels begin.
  std::uint64_t offset = 0;
  /// For more than 8 bits: which of them are red, green, blue and alpha.
  std::array<std::uint32_t, 4> masks{};
  /// For up to 8 bits: red, green and blue.
  std::vector<std::array<std::uint8_t, 3>> palette{};

  /// Of a row that is not run-length coded, without the padding that follows it.
  std::uint64_t stored_row_bytes() const { return (std::uint64_t{image.columns} * bits + 7) / 8; }
  /// From one such row to the next.
  std::uint64_t pitch() const { return round_up(stored_row_bytes(), 4); }
};

/// Throws `InputError`, also if the file is too short for what the header promises.
BmpHeader read_bmp_header(const Source& file);

}  // namespace sluice::io
