#include "io/png.hpp"

#include <png.h>

#include <algorithm>
#include <array>
#include <new>
#include <vector>

#include <sluice/units.hpp>

#include "io/bytes.hpp"
#include "io/guard.hpp"
#include "io/image.hpp"
#include "io/png_appearance.hpp"
#include "io/png_pixels.hpp"
#include "io/refuse.hpp"
#include "io/stream.hpp"

namespace sluice::io {
namespace {

constexpr ImageFormat png_format{.name = "PNG", .channels = "1234"};
/// No deflate stream expands by more than this factor.
constexpr std::uint64_t deflate_ratio = 1032;

/// libpng's state for reading, past the header.
class PngDecoder {
 public:
  explicit PngDecoder(const Source& file) : input_(file) {
    guard_.call([&] {
      state_.png = png_create_read_struct(PNG_LIBPNG_VER_STRING, this, on_error, on_warning);
      state_.info = png_create_info_struct(state_.png);
      if (state_.info == nullptr) throw std::bad_alloc();
      png_set_read_fn(state_.png, this, on_read);
      png_set_user_limits(state_.png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
      png_set_crc_action(state_.png, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
      // Text is skipped, whatever its size. The chunks of an `Appearance` are kept as bytes, so
      // that libpng finds no fault with a colour profile which viewers accept.
      png_set_keep_unknown_chunks(state_.png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
      png_set_keep_unknown_chunks(state_.png, PNG_HANDLE_CHUNK_ALWAYS,
                                  reinterpret_cast<png_const_bytep>(png_appearance_chunks),
                                  sizeof(png_appearance_chunks) / 5);
      png_set_chunk_malloc_max(state_.png, 0);
      png_read_info(state_.png, state_.info);
    });
    const png_struct* const png = state_.png;
    const png_info* const info = state_.info;
    const bool palette = png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE;
    const bool translucent = png_get_valid(png, info, PNG_INFO_tRNS) != 0;
    const unsigned bits = png_get_bit_depth(png, info);
    const unsigned stored = png_get_channels(png, info);
    image = {.rows = png_get_image_height(png, info),
             .columns = png_get_image_width(png, info),
             .channels = palette ? (translucent ? 4 : 3) : stored,
             .type = bits == 16 ? Type::u16 : Type::u8};
    interlaced = png_get_interlace_type(png, info) != PNG_INTERLACE_NONE;

    png_format.check_size(file.name, image.rows, image.columns);
    const std::uint64_t packed = std::uint64_t{image.rows} * image.columns * stored * bits / 8;
    require_bytes(file.name, image.array(), packed / deflate_ratio, file.bytes);
    if (interlaced) check_held_whole(file.name, image, "an interlaced PNG");
    guard_.call([&] {
      if (!palette && bits < 8) png_set_expand_gray_1_2_4_to_8(state_.png);
      // libpng would paint an index beyond the palette black, so `finish_row` looks them up.
      if (palette) png_set_packing(state_.png);
      png_set_check_for_invalid_index(state_.png, 0);
      png_set_interlace_handling(state_.png);
    });
    if (palette) read_palette();
  }

  Appearance appearance() const {
    png_unknown_chunkp kept = nullptr;
    const int count = png_get_unknown_chunks(state_.png, state_.info, &kept);
    PngChunks chunks;
    for (const png_unknown_chunk& chunk : std::span(kept, static_cast<std::size_t>(count))) {
      chunks.try_emplace(reinterpret_cast<const char*>(chunk.name), chunk.data,
                         chunk.data + chunk.size);
    }
    Appearance found = appearance_in(chunks);
    found.transparent_colour = transparent_colour();
    return found;
  }

  /// The part of a row that `read_row` fills.
  std::uint64_t stored_row_bytes() const {
    return palette_.empty() ? image.row_bytes() : image.columns;
  }

  /// Allocates libpng's rows.
  void start() {
    guard_.call([&] {
      png_read_update_info(state_.png, state_.info);
      if (png_get_rowbytes(state_.png, state_.info) != stored_row_bytes()) {
        png_error(state_.png, "its rows do not fit its header");
      }
    });
  }

  /// Adds to `row` the pixels that the present pass has for it, if any.
  void read_row(std::byte* row) {
    guard_.call([&] { png_read_row(state_.png, reinterpret_cast<png_bytep>(row), nullptr); });
  }

  /// Turns what all passes have put at the start of the `index`th row into native samples.
  void finish_row(std::uint32_t index, std::span<std::byte> row) const {
    if (palette_.empty()) return convert_order(row, size_of(image.type), std::endian::big);
    // From the right, so that no colour overwrites an index that is still needed.
    for (std::size_t column = image.columns; column-- > 0;) {
      const auto entry = static_cast<std::size_t>(row[column]);
      if (entry >= palette_.size())
        refuse_palette_index(input_.name(), "PNG", index, entry, palette_.size());
      auto* const pixel = reinterpret_cast<png_bytep>(&row[column * image.channels]);
      std::copy_n(palette_[entry].begin(), 3, pixel);
      if (image.channels == 4) pixel[3] = palette_[entry][3];
    }
  }

  void read_end() {
    guard_.call([&] { png_read_end(state_.png, nullptr); });
  }

  Image image;
  bool interlaced = false;

 private:
  struct State {
    png_structp png = nullptr;
    png_infop info = nullptr;
    ~State() { png_destroy_read_struct(&png, &info, nullptr); }
  };

  void read_palette() {
    png_colorp colours = nullptr;
    png_bytep alphas = nullptr;
    int count = 0;
    int alpha_count = 0;
    png_get_PLTE(state_.png, state_.info, &colours, &count);
    png_get_tRNS(state_.png, state_.info, &alphas, &alpha_count, nullptr);
    for (int i = 0; i < count; ++i) {
      palette_.push_back({colours[i].red, colours[i].green, colours[i].blue,
                          i < alpha_count ? alphas[i] : png_byte{255}});
    }
  }

  /// In samples as they are read: fewer than 8 bits are spread over 0 to 255.
  std::vector<std::uint16_t> transparent_colour() const {
    png_color_16p key = nullptr;
    if (!palette_.empty() || png_get_tRNS(state_.png, state_.info, nullptr, nullptr, &key) == 0)
      return {};
    auto samples =
        image.channels == 1 ? std::vector{key->gray} : std::vector{key->red, key->green, key->blue};
    const int most = (1 << png_get_bit_depth(state_.png, state_.info)) - 1;
    for (auto& sample : samples)
      sample = static_cast<std::uint16_t>((sample & most) * std::max(255 / most, 1));
    return samples;
  }

  /// Of a wrong checksum of the pixels, and of more pixels than the header says, libpng only warns.
  /// Its other warnings are of what it ignores as any viewer does, such as bytes after the
  /// checksum.
  static void on_warning(png_structp png, png_const_charp message) {
    const std::string_view text = message;
    if (text.starts_with("IDAT: ") && !text.ends_with("Extra compressed data"))
      on_error(png, message);
  }

  static void on_error(png_structp png, png_const_charp message) {
    auto& self = *static_cast<PngDecoder*>(png_get_error_ptr(png));
    self.guard_.callback([&] {
      refuse(self.input_.name(), "the PNG is damaged before byte {}: {}; copy or write it again",
             self.input_.offset(), message);
    });
  }

  static void on_read(png_structp png, png_bytep data, std::size_t bytes) {
    auto& self = *static_cast<PngDecoder*>(png_get_io_ptr(png));
    self.guard_.callback([&] { self.input_.read(std::as_writable_bytes(std::span(data, bytes))); });
  }

  ByteStream input_;
  Guard guard_;
  State state_;
  /// Red, green, blue and alpha. Empty unless the pixels are indices.
  std::vector<std::array<png_byte, 4>> palette_;
};

class PngReader final : public RowReader {
 public:
  PngReader(const Source& file, const Image& image)
      : RowReader(image), name_(file.name), decoder_(file) {
    check_unchanged(file.name, image, decoder_.image);
    decoder_.start();
  }

 private:
  void read_row(std::uint32_t index, std::span<std::byte> row) override {
    if (decoder_.interlaced && index == 0) read_even_rows();
    decoder_.read_row(row.data());
    if (decoder_.interlaced && index % 2 == 0)
      std::copy_n(even_row(index), decoder_.stored_row_bytes(), row.data());
    decoder_.finish_row(index, row);
  }

  void read_end() override { decoder_.read_end(); }

  /// Six passes make the even rows. The seventh is the odd rows, whole and in order, so it streams.
  void read_even_rows() {
    const std::uint64_t bytes = divide_up(image().rows, 2) * decoder_.stored_row_bytes();
    even_rows_.reset(new (std::nothrow) std::byte[bytes]);
    if (!even_rows_) refuse_memory(name_, "interlaced PNG", bytes);
    for (int pass = 0; pass < 6; ++pass) {
      for (std::uint32_t row = 0; row < image().rows; ++row) decoder_.read_row(even_row(row));
    }
  }

  std::byte* even_row(std::uint32_t index) {
    return &even_rows_[index / 2 * decoder_.stored_row_bytes()];
  }

  std::string name_;
  PngDecoder decoder_;
  std::unique_ptr<std::byte[]> even_rows_;
};

class PngWriter final : public RowWriter {
 public:
  PngWriter(const Sink& file, const Image& image, const Appearance& appearance)
      : RowWriter(image),
        name_(file.name),
        output_(file),
        sample_bytes_(size_of(image.type)),
        pixels_(image, [this](auto deflated) { write_chunk("IDAT", std::as_bytes(deflated)); }) {
    constexpr std::array colours{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                 PNG_COLOR_TYPE_RGB_ALPHA};
    guard_.call([&] {
      state_.png = png_create_write_struct(PNG_LIBPNG_VER_STRING, this, on_error,
                                           [](png_structp, png_const_charp) {});
      state_.info = png_create_info_struct(state_.png);
      if (state_.info == nullptr) throw std::bad_alloc();
      png_set_write_fn(state_.png, this, on_write, [](png_structp) {});
      png_set_user_limits(state_.png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
      png_set_IHDR(state_.png, state_.info, image.columns, image.rows, sample_bytes_ == 2 ? 16 : 8,
                   colours.at(image.channels - 1), PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_BASE,
                   PNG_FILTER_TYPE_BASE);
      png_write_info(state_.png, state_.info);
    });
    for (const auto& [name, content] : png_chunks_of(appearance))
      write_chunk(name.c_str(), std::as_bytes(std::span(content)));
  }

 private:
  struct State {
    png_structp png = nullptr;
    png_infop info = nullptr;
    ~State() { png_destroy_write_struct(&png, &info); }
  };

  void write_chunk(const char* name, std::span<const std::byte> content) {
    guard_.call([&] {
      png_write_chunk(state_.png, reinterpret_cast<png_const_bytep>(name),
                      reinterpret_cast<png_const_bytep>(content.data()), content.size());
    });
  }

  void write_row(std::span<std::byte> row) override {
    convert_order(row, sample_bytes_, std::endian::big);
    pixels_.add_row(row);
  }

  Commit write_end() override {
    write_chunk("IEND", {});
    return output_.finish_deferred();
  }

  static void on_error(png_structp png, png_const_charp message) {
    auto& self = *static_cast<PngWriter*>(png_get_error_ptr(png));
    self.guard_.callback([&] { refuse<Error>(self.name_, "libpng failed: {}", message); });
  }

  static void on_write(png_structp png, png_bytep data, std::size_t bytes) {
    auto& self = *static_cast<PngWriter*>(png_get_io_ptr(png));
    self.guard_.callback([&] { self.output_.append(std::as_bytes(std::span(data, bytes))); });
  }

  std::string name_;
  Appender output_;
  std::size_t sample_bytes_;
  PngPixels pixels_;
  Guard guard_;
  State state_;
};

}  // namespace

ArrayFile open_png(const Source& file) {
  if (!std::string_view("\x89PNG\r\n\x1a\n").starts_with(peek(file, 0, 8))) {
    refuse<BadHeader>(file.name, "the PNG's first 8 bytes are damaged; copy it again, not as text");
  }
  const PngDecoder header(file);
  return decoded_by<PngReader>(file, header.image, header.appearance());
}

Sink create_png(const Sink& file, const Array& array, const Appearance& appearance) {
  return encoded_by<PngWriter>(file, png_format.image_of(file.name, array), appearance);
}

}  // namespace sluice::io
