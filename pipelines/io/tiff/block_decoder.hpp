#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "io/tiff/page.hpp"

namespace sluice::io {

/// One block of a page, by its first row and column, and its plane.
struct TiffBlock {
  const TiffPage* page = nullptr;
  std::uint32_t row = 0;
  std::uint32_t column = 0;
  std::uint16_t plane = 0;
  /// Where all of that row of the image goes, with the next rows behind it.
  std::byte* to = nullptr;
};

/// Decodes blocks of any page of one file, one at a time.
class TiffBlockDecoder {
 public:
  explicit TiffBlockDecoder(const Source& file) : tiff_(file) {}

  /// Puts the block's samples in their places among the image's. Throws `InputError`.
  void decode(const TiffBlock& block);

 private:
  void turn_to(const TiffPage& page);
  void read_palette();
  void load(const TiffBlock& block, std::uint32_t rows);
  void place_row(std::span<const std::byte> from, std::uint64_t pixels, std::uint16_t plane,
                 std::byte* to) const;
  template <class T>
  void place_samples(std::span<const std::byte> from, std::uint64_t pixels, std::uint16_t plane,
                     std::byte* to) const;

  TiffHandle tiff_;
  const TiffPage* page_ = nullptr;
  std::unique_ptr<std::byte[]> block_;
  std::uint64_t block_bytes_ = 0;
  std::vector<std::array<std::byte, 3>> palette_;
};

}  // namespace sluice::io
