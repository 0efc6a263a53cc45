#include "io/tiff/block_decoder.hpp"

#include <algorithm>
#include <cstring>
#include <new>

#include "io/packed_samples.hpp"
#include "io/refuse.hpp"

namespace sluice::io {
namespace {

/// From CIE's XYZ to the primaries of sRGB, with no gamma.
void xyz_to_rgb(const std::byte* from, std::byte* to) {
  std::array<float, 3> xyz{};
  std::memcpy(xyz.data(), from, sizeof xyz);
  const auto [x, y, z] = xyz;
  const std::array rgb{3.240479F * x - 1.53715F * y - 0.498535F * z,
                       -0.969256F * x + 1.875991F * y + 0.041556F * z,
                       0.055648F * x - 0.204043F * y + 1.057311F * z};
  std::memcpy(to, rgb.data(), sizeof rgb);
}

/// A sparse file leaves out blocks that are all 0. libtiff would read the file's header for them.
bool is_left_out(TIFF* tiff, std::uint32_t block) {
  return TIFFGetStrileOffset(tiff, block) == 0 || TIFFGetStrileByteCount(tiff, block) == 0;
}

}  // namespace

void TiffBlockDecoder::decode(const TiffBlock& block) {
  const TiffPage& page = *block.page;
  if (&page != page_) turn_to(page);
  const Image& image = page.image;
  const std::uint32_t rows = std::min(page.block_rows, image.rows - block.row);
  load(block, rows);

  const std::uint64_t pixels = std::min(page.block_columns, image.columns - block.column);
  const std::uint64_t start =
      (std::uint64_t{block.column} * image.channels + block.plane) * size_of(image.type);
  const std::uint64_t pitch = page.block_row_bytes();
  // What libtiff converts comes upside down: all of a tile, or the rows that a strip has.
  const bool upside_down = page.colours == TiffPage::Colours::by_libtiff;
  const std::uint64_t last = (page.tiled ? page.block_rows : rows) - 1;
  for (std::uint64_t row = 0; row < rows; ++row) {
    place_row({&block_[(upside_down ? last - row : row) * pitch], pitch}, pixels, block.plane,
              block.to + row * image.row_bytes() + start);
  }
}

void TiffBlockDecoder::turn_to(const TiffPage& page) {
  page_ = nullptr;
  if (TIFFCurrentDirOffset(tiff_.get()) != page.offset)
    tiff_.check(TIFFSetSubDirectory(tiff_.get(), page.offset) != 0, page.title());
  if (read_tiff_page(tiff_, page.number) != page)
    refuse(tiff_.file().name, "{} changed after it was opened; run again", page.title());
  if (const std::uint64_t bytes = page.block_rows * page.block_row_bytes(); bytes > block_bytes_) {
    block_bytes_ = 0;
    block_.reset(new (std::nothrow) std::byte[bytes]);
    if (!block_) refuse_memory(tiff_.file().name, "TIFF", bytes);
    block_bytes_ = bytes;
  }
  page_ = &page;
  if (page.colours == TiffPage::Colours::palette) read_palette();
}

void TiffBlockDecoder::read_palette() {
  const std::uint16_t* red = nullptr;
  const std::uint16_t* green = nullptr;
  const std::uint16_t* blue = nullptr;
  tiff_.check(TIFFGetField(tiff_.get(), TIFFTAG_COLORMAP, &red, &green, &blue) != 0,
              "the palette of " + page_->title());
  palette_.resize(std::size_t{1} << page_->bits);
  unsigned all = 0;
  for (std::size_t i = 0; i < palette_.size(); ++i) all |= unsigned{red[i]} | green[i] | blue[i];
  // The entries should have 16 bits, but some writers give them 8.
  const auto sample = [shift = all > 255 ? 8 : 0](std::uint16_t entry) {
    return static_cast<std::byte>(entry >> shift);
  };
  for (std::size_t i = 0; i < palette_.size(); ++i)
    palette_[i] = {sample(red[i]), sample(green[i]), sample(blue[i])};
}

void TiffBlockDecoder::load(const TiffBlock& block, std::uint32_t rows) {
  TIFF* const tiff = tiff_.get();
  const TiffPage& page = *page_;
  const std::uint64_t pitch = page.block_row_bytes();
  const auto bytes = static_cast<tmsize_t>((page.tiled ? page.block_rows : rows) * pitch);
  std::byte* const to = block_.get();
  const std::uint32_t index = page.tiled
                                  ? TIFFComputeTile(tiff, block.column, block.row, 0, block.plane)
                                  : TIFFComputeStrip(tiff, block.row, block.plane);
  bool whole = true;
  if (page.by_rows) {
    for (std::uint32_t row = 0; whole && row < rows; ++row) {
      whole = !is_left_out(tiff, TIFFComputeStrip(tiff, block.row + row, block.plane)) &&
              TIFFReadScanline(tiff, to + row * pitch, block.row + row, block.plane) > 0;
    }
  } else if (is_left_out(tiff, index)) {
    whole = TIFFGetStrileOffset(tiff, index) == TIFFGetStrileByteCount(tiff, index);
    std::fill_n(to, bytes, std::byte{});
  } else if (page.colours == TiffPage::Colours::by_libtiff) {
    auto* const pixels = reinterpret_cast<std::uint32_t*>(to);
    whole = (page.tiled ? TIFFReadRGBATileExt(tiff, block.column, block.row, pixels, 1)
                        : TIFFReadRGBAStripExt(tiff, block.row, pixels, 1)) != 0;
  } else {
    whole =
        (page.tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(tiff, index, to, bytes) == bytes;
  }
  tiff_.check_decoded(whole, fmt::format("row {} of {}", block.row, page.title()));
}

void TiffBlockDecoder::place_row(std::span<const std::byte> from, std::uint64_t pixels,
                                 std::uint16_t plane, std::byte* to) const {
  const TiffPage& page = *page_;
  const std::uint64_t sample_bytes = size_of(page.image.type);
  if (page.colours == TiffPage::Colours::by_libtiff) {
    for (std::uint64_t i = 0; i < pixels; ++i) {
      std::uint32_t pixel = 0;
      std::memcpy(&pixel, &from[4 * i], 4);
      for (const std::uint32_t sample : {TIFFGetR(pixel), TIFFGetG(pixel), TIFFGetB(pixel)})
        *to++ = static_cast<std::byte>(sample);
    }
  } else if (page.colours == TiffPage::Colours::xyz) {
    for (std::uint64_t at = 0; at < 3 * pixels * sample_bytes; at += 3 * sample_bytes)
      xyz_to_rgb(&from[at], to + at);
  } else if (page.colours != TiffPage::Colours::as_stored || page.bits != 8 * sample_bytes) {
    page.bits <= 8 ? place_samples<std::uint8_t>(from, pixels, plane, to)
                   : place_samples<std::uint16_t>(from, pixels, plane, to);
  } else if (page.planes == 1) {
    std::memcpy(to, from.data(), pixels * page.samples * sample_bytes);
  } else {
    for (std::uint64_t i = 0; i < pixels; ++i)
      std::memcpy(to + i * page.planes * sample_bytes, &from[i * sample_bytes], sample_bytes);
  }
}

/// For unsigned samples that must change, which `T` is wide enough for. As in OpenCV, fewer than 8
/// bits are spread over 0 to 255, and 9 to 15 become the highest of 16.
template <class T>
void TiffBlockDecoder::place_samples(std::span<const std::byte> from, std::uint64_t pixels,
                                     std::uint16_t plane, std::byte* to) const {
  const TiffPage& page = *page_;
  const std::uint32_t most = (1U << page.bits) - 1;
  for (std::uint64_t i = 0; i < pixels * page.samples; ++i) {
    std::uint32_t stored = packed_sample(from, i, page.bits);
    // libtiff has put only whole words in the machine's byte order.
    if (T word = 0; page.bits == 8 * sizeof word) {
      std::memcpy(&word, &from[i * sizeof word], sizeof word);
      stored = word;
    }
    if (page.colours == TiffPage::Colours::palette) {
      std::ranges::copy(palette_[stored], to + 3 * i);
      continue;
    }
    const bool is_grey = plane == 0 && i % page.samples == 0;
    if (page.colours == TiffPage::Colours::inverted && is_grey) stored = most - stored;
    const auto sample =
        static_cast<T>(sizeof(T) == 1 ? stored * 255 / most : stored << (16 - page.bits));
    std::memcpy(to + i * page.planes * sizeof sample, &sample, sizeof sample);
  }
}

}  // namespace sluice::io
