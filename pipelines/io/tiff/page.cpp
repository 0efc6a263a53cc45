#include "io/tiff/page.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include <sluice/units.hpp>

#include "io/refuse.hpp"

namespace sluice::io {
namespace {

using Colours = TiffPage::Colours;

constexpr ImageFormat tiff_format{.name = "TIFF"};
/// Each thread that decodes holds a block.
constexpr std::uint64_t most_whole_strip_bytes = 32_MiB;
constexpr std::uint64_t most_block_bytes = 1_GiB;
/// Of the run of rows that stands for a block of a larger strip.
constexpr std::uint64_t run_bytes = 1_MiB;

std::optional<Type> type_of_samples(unsigned format, unsigned bits) {
  const bool is_unsigned = format == SAMPLEFORMAT_UINT || format == SAMPLEFORMAT_VOID;
  if (is_unsigned && bits >= 1 && bits <= 16) return bits <= 8 ? Type::u8 : Type::u16;
  if (format == SAMPLEFORMAT_IEEEFP && bits == 16) return Type::u16;
  const auto among = [bits](std::initializer_list<Type> types) -> std::optional<Type> {
    const auto* const found = std::ranges::find(types, bits, [](Type t) { return 8 * size_of(t); });
    return found != types.end() ? std::optional(*found) : std::nullopt;
  };
  if (is_unsigned) return among({Type::u32, Type::u64});
  if (format == SAMPLEFORMAT_INT) return among({Type::i8, Type::i16, Type::i32, Type::i64});
  return format == SAMPLEFORMAT_IEEEFP ? among({Type::f32, Type::f64}) : std::nullopt;
}

[[noreturn]] void refuse_page(const TiffHandle& tiff, const TiffPage& page, std::string_view what) {
  refuse(tiff.file().name, "{}: {} is not supported; save it as grey or RGB, with LZW or deflate",
         page.title(), what);
}

void read_samples(TiffHandle& tiff, TiffPage& page) {
  // This coding of floats is OpenCV's default for RGB. Asking for floats changes the tags below.
  const auto compression = tiff.number<std::uint16_t>(TIFFTAG_COMPRESSION);
  if (compression == COMPRESSION_SGILOG || compression == COMPRESSION_SGILOG24)
    TIFFSetField(tiff.get(), TIFFTAG_SGILOGDATAFMT, SGILOGDATAFMT_FLOAT);
  const auto format = tiff.number<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
  page.bits = tiff.number<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
  const auto type = type_of_samples(format, page.bits);
  if (!type) refuse_page(tiff, page, fmt::format("sample format {} in {} bits", format, page.bits));
  page.image.type = *type;
  page.image.channels = tiff.number<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
  page.is_float16 = format == SAMPLEFORMAT_IEEEFP && page.bits == 16;
  const bool separate = tiff.number<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  (separate ? page.planes : page.samples) = page.image.channels;
}

void read_colours(TiffHandle& tiff, TiffPage& page) {
  const auto compression = tiff.number<std::uint16_t>(TIFFTAG_COMPRESSION);
  if (TIFFIsCODECConfigured(compression) == 0)
    refuse_page(tiff, page, fmt::format("compression {}", compression));
  const auto kind = tiff.number<std::uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
  const bool is_unsigned =
      (page.image.type == Type::u8 || page.image.type == Type::u16) && !page.is_float16;
  if (kind == PHOTOMETRIC_YCBCR && compression == COMPRESSION_JPEG && page.planes == 1) {
    TIFFSetField(tiff.get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
  } else if (kind == PHOTOMETRIC_PALETTE && is_unsigned && page.image.channels == 1) {
    page.colours = Colours::palette;
  } else if (kind == PHOTOMETRIC_LOGLUV && page.image.type == Type::f32 && page.samples == 3) {
    page.colours = Colours::xyz;
  } else if (kind == PHOTOMETRIC_MINISWHITE) {
    // Other numbers have no largest value to be turned about.
    if (is_unsigned) page.colours = Colours::inverted;
  } else if (kind != PHOTOMETRIC_MINISBLACK && kind != PHOTOMETRIC_RGB &&
             kind != PHOTOMETRIC_LOGL) {
    std::array<char, 1024> why{};
    TIFFRGBAImage trial{};
    if (page.bits > 8 || TIFFRGBAImageBegin(&trial, tiff.get(), 1, why.data()) == 0)
      refuse_page(tiff, page, fmt::format("colour model {} in {} bits", kind, page.bits));
    TIFFRGBAImageEnd(&trial);
    // libtiff would apply the orientation, which Sluice only carries.
    TIFFSetField(tiff.get(), TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT);
    page.colours = Colours::by_libtiff;
    page.bits = 32;
    page.planes = page.samples = 1;
  }
  if (page.colours == Colours::palette || page.colours == Colours::by_libtiff)
    page.image = {page.image.rows, page.image.columns, 3, Type::u8};
}

void read_blocks(TiffHandle& tiff, TiffPage& page) {
  page.tiled = TIFFIsTiled(tiff.get()) != 0;
  page.block_columns =
      page.tiled ? tiff.number<std::uint32_t>(TIFFTAG_TILEWIDTH) : page.image.columns;
  page.block_rows =
      page.tiled ? tiff.number<std::uint32_t>(TIFFTAG_TILELENGTH)
                 : std::min(tiff.number<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), page.image.rows);
  const std::uint64_t row = page.block_row_bytes();
  tiff.check(row != 0 && page.block_rows != 0, page.title());
  page.by_rows = !page.tiled && page.colours != Colours::by_libtiff &&
                 page.block_rows > most_whole_strip_bytes / row;
  if (page.by_rows) page.block_rows = static_cast<std::uint32_t>(divide_up(run_bytes, row));
  const std::uint64_t band_rows = std::min(page.block_rows, page.image.rows);
  if (page.block_rows > most_block_bytes / row || band_rows > 8_GiB / page.image.row_bytes()) {
    refuse(tiff.file().name, "{}: {} of {} by {} pixels pass the limit; save it in smaller tiles",
           page.title(), page.tiled ? "tiles" : "strips", page.block_rows, page.block_columns);
  }
  // The decoder trusts these sizes for its buffers.
  const std::uint64_t own =
      page.tiled ? TIFFTileRowSize64(tiff.get()) : TIFFScanlineSize64(tiff.get());
  tiff.check(page.colours == Colours::by_libtiff || own == row, page.title());
}

}  // namespace

TiffPage read_tiff_page(TiffHandle& tiff, std::uint64_t number) {
  TiffPage page{.number = number,
                .offset = TIFFCurrentDirOffset(tiff.get()),
                .image = {tiff.number<std::uint32_t>(TIFFTAG_IMAGELENGTH),
                          tiff.number<std::uint32_t>(TIFFTAG_IMAGEWIDTH)}};
  tiff_format.check_size(tiff.file().name, page.image.rows, page.image.columns);
  if (tiff.number<std::uint32_t>(TIFFTAG_IMAGEDEPTH) > 1)
    refuse_page(tiff, page, "a volume within one page");
  read_samples(tiff, page);
  read_colours(tiff, page);
  read_blocks(tiff, page);
  return page;
}

}  // namespace sluice::io
