#include "files.hpp"

#if SLUICE_HAS_TIFF
#include <tiffio.h>

#include <functional>

#include "io/tiff.hpp"

namespace sluice::test {
namespace {

struct PageSpec {
  std::uint32_t rows = 37;
  std::uint32_t columns = 45;
  std::uint32_t samples = 1;
  std::uint32_t bits = 8;
  int format = SAMPLEFORMAT_UINT;
  int photometric = PHOTOMETRIC_MINISBLACK;
  int compression = COMPRESSION_NONE;
  /// The side of a tile; 0 for strips.
  std::uint32_t tile = 0;
  std::uint32_t strip_rows = 5;
  bool planar = false;
  std::function<void(TIFF*)> more_tags{};
  /// Whole rows of interleaved samples. Unset: noise.
  std::string pixels{};

  std::size_t row_bytes() const { return (std::size_t{columns} * samples * bits + 7) / 8; }
  std::string values() const { return pixels.empty() ? noise(rows * row_bytes()) : pixels; }
};

/// A block of `page`, of one plane if it has several, with zeros beyond the image.
std::string block_of(const PageSpec& page, const std::string& values, std::uint32_t top,
                     std::uint32_t left, std::uint32_t plane) {
  if (page.tile == 0 && !page.planar)
    return values.substr(top * page.row_bytes(), page.strip_rows * page.row_bytes());
  const std::size_t rows = page.tile != 0 ? page.tile : std::min(page.strip_rows, page.rows - top);
  const std::size_t columns = page.tile != 0 ? page.tile : page.columns;
  const std::size_t pixel = page.samples * page.bits / 8;
  const std::size_t taken = page.planar ? page.bits / 8 : pixel;
  std::string block(rows * columns * taken, '\0');
  for (std::size_t y = 0; y < rows && top + y < page.rows; ++y) {
    for (std::size_t x = 0; x < columns && left + x < page.columns; ++x) {
      values.copy(&block[(y * columns + x) * taken], taken,
                  (top + y) * page.row_bytes() + (left + x) * pixel + plane * taken);
    }
  }
  return block;
}

void write_page(TIFF* file, const PageSpec& page) {
  TIFFSetField(file, TIFFTAG_IMAGELENGTH, page.rows);
  TIFFSetField(file, TIFFTAG_IMAGEWIDTH, page.columns);
  TIFFSetField(file, TIFFTAG_SAMPLESPERPIXEL, page.samples);
  TIFFSetField(file, TIFFTAG_BITSPERSAMPLE, page.bits);
  TIFFSetField(file, TIFFTAG_SAMPLEFORMAT, page.format);
  TIFFSetField(file, TIFFTAG_PHOTOMETRIC, page.photometric);
  TIFFSetField(file, TIFFTAG_COMPRESSION, page.compression);
  TIFFSetField(file, TIFFTAG_PLANARCONFIG, page.planar ? 2 : 1);
  const bool tiled = page.tile != 0;
  TIFFSetField(file, tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP,
               tiled ? page.tile : page.strip_rows);
  if (tiled) TIFFSetField(file, TIFFTAG_TILEWIDTH, page.tile);
  if (page.more_tags) page.more_tags(file);
  const std::string values = page.values();
  std::uint32_t index = 0;
  for (std::uint32_t plane = 0; plane < (page.planar ? page.samples : 1); ++plane) {
    for (std::uint32_t top = 0; top < page.rows; top += tiled ? page.tile : page.strip_rows) {
      for (std::uint32_t left = 0; left < page.columns; left += tiled ? page.tile : page.columns) {
        std::string block = block_of(page, values, top, left, plane);
        const auto write = tiled ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip;
        REQUIRE(write(file, index++, block.data(), std::ssize(block)) > 0);
      }
    }
  }
  REQUIRE(TIFFWriteDirectory(file) != 0);
}

std::string tiff(const std::vector<PageSpec>& pages, const char* mode = "w") {
  const TempFolder folder;
  TIFF* const file = TIFFOpen((folder / "file").c_str(), mode);
  for (const PageSpec& page : pages) write_page(file, page);
  TIFFClose(file);
  return read_text(folder / "file");
}

template <class... Values>
std::function<void(TIFF*)> tag(std::uint32_t number, Values... values) {
  return [=](TIFF* file) { TIFFSetField(file, number, values...); };
}

}  // namespace

TEST_CASE("TIFF is read in strips and tiles, of any type, compression and byte order") {
  const std::tuple<Type, int> types[]{{Type::u8, SAMPLEFORMAT_UINT},
                                      {Type::u16, SAMPLEFORMAT_UINT},
                                      {Type::i16, SAMPLEFORMAT_INT},
                                      {Type::f32, SAMPLEFORMAT_IEEEFP},
                                      {Type::f64, SAMPLEFORMAT_IEEEFP}};
  for (const auto& [type, format] : types) {
    for (const int compression :
         {COMPRESSION_NONE, COMPRESSION_LZW, COMPRESSION_ADOBE_DEFLATE, COMPRESSION_PACKBITS}) {
      for (unsigned form = 0; form < 8; ++form) {
        const PageSpec page{.samples = 3,
                            .bits = static_cast<std::uint32_t>(8 * size_of(type)),
                            .format = format,
                            .photometric = PHOTOMETRIC_RGB,
                            .compression = compression,
                            .tile = form % 2 * 16,
                            .planar = (form & 2) != 0};
        CAPTURE(form);
        CHECK((decode(tiff({page}, form < 4 ? "w" : "w8b"), {type, {37, 45, 3}}) == page.values()));
      }
    }
  }
}

TEST_CASE("a TIFF of many bands, or of one huge strip, is read in order") {
  for (const auto& [tile, planar] : {std::pair(256U, false), {0U, false}, {0U, true}}) {
    PageSpec page{.rows = tile != 0 ? 1100U : 4200U,
                  .columns = 1024,
                  .samples = 2,
                  .bits = 64,
                  .compression = COMPRESSION_PACKBITS,
                  .tile = tile,
                  .strip_rows = 4200,
                  .planar = planar};
    page.pixels.resize(page.rows * page.row_bytes());
    for (std::size_t i = 0; i < page.pixels.size(); i += 1021)
      page.pixels[i] = static_cast<char>(i);
    CHECK((decode(tiff({page}), {Type::u64, {page.rows, 1024, 2}}) == page.pixels));
  }
}

TEST_CASE("TIFF's other kinds of pixel become grey or RGB") {
  using namespace std::string_literals;
  const auto row = [](std::uint32_t bits, int photometric, const std::string& pixels) {
    return PageSpec{
        .rows = 1, .columns = 2, .bits = bits, .photometric = photometric, .pixels = pixels};
  };
  const Array grey{Type::u8, {1, 2}};
  const Array colour{Type::u8, {1, 2, 3}};
  CHECK(decode(tiff({row(1, PHOTOMETRIC_MINISWHITE, "\x80")}), grey) == "\0\xff"s);
  CHECK(decode(tiff({row(4, PHOTOMETRIC_MINISBLACK, "\x1f")}), grey) == "\x11\xff");
  CHECK(decode(tiff({row(12, PHOTOMETRIC_MINISBLACK, "\x12\x3a\xbc")}), {Type::u16, {1, 2}}) ==
        bytes_of<std::uint16_t>({0x1230, 0xabc0}));

  std::array<std::uint16_t, 2> red{'r' << 8, 'R' << 8};
  std::array<std::uint16_t, 2> rest{'x' << 8, 'X' << 8};
  PageSpec palette = row(1, PHOTOMETRIC_PALETTE, "\x80");
  palette.more_tags = tag(TIFFTAG_COLORMAP, red.data(), rest.data(), rest.data());
  CHECK(decode(tiff({palette}), colour) == "RXXrxx");

  for (const std::uint32_t tile : {0U, 16U}) {
    PageSpec inks = row(8, PHOTOMETRIC_SEPARATED, "\xff\0\0\0\0\0\0\xff"s);
    inks.samples = 4;
    inks.tile = tile;
    std::swap(inks.rows, inks.columns);
    CHECK(decode(tiff({inks}), {Type::u8, {2, 1, 3}}) == "\0\xff\xff\0\0\0"s);
  }
  PageSpec halves = row(16, PHOTOMETRIC_MINISBLACK, bytes_of<std::uint16_t>({0x3c00, 0xc100}));
  halves.format = SAMPLEFORMAT_IEEEFP;
  CHECK(decode(tiff({halves}), {Type::f32, {1, 2}}) == bytes_of<float>({1, -2.5F}));
}

TEST_CASE("the tiles that a sparse TIFF leaves out are 0") {
  const TempFolder folder;
  TIFF* const file = TIFFOpen((folder / "file").c_str(), "w");
  for (const std::uint32_t side : {TIFFTAG_IMAGEWIDTH, TIFFTAG_TILEWIDTH, TIFFTAG_TILELENGTH})
    TIFFSetField(file, side, 16);
  TIFFSetField(file, TIFFTAG_IMAGELENGTH, 32);
  TIFFSetField(file, TIFFTAG_BITSPERSAMPLE, 8);
  std::string tile(256, 'x');
  TIFFWriteEncodedTile(file, 1, tile.data(), 256);
  TIFFClose(file);
  CHECK(decode(read_text(folder / "file"), {Type::u8, {32, 16}}) == std::string(256, '\0') + tile);
}

TEST_CASE("a TIFF's pages are a volume, less thumbnails and pages of another size") {
  const PageSpec first{};
  const PageSpec second{.tile = 16, .pixels = std::string(37UL * 45, 'x')};
  const PageSpec thumbnail{.rows = 4, .more_tags = tag(TIFFTAG_SUBFILETYPE, FILETYPE_REDUCEDIMAGE)};
  const std::string volume = tiff({thumbnail, first, thumbnail, second});
  CHECK(decode(volume, {Type::u8, {2, 37, 45}}) == first.values() + second.pixels);
  CHECK(notes_on(volume).empty());
  CHECK(appearance_of(volume).axes == Axes::pages);
  const TempFile file(volume);
  check_error([&] { io::open(file.path()).samples_per_pixel(); }, {"a volume of 2 pages"});

  const std::string labelled = tiff({first, {.rows = 4}});
  CHECK(decode(labelled, {Type::u8, {37, 45}}) == first.values());
  CHECK(contains(notes_on(labelled), "1 of its pages is ignored"));
  check_refused(tiff({thumbnail}), "only previews");
  check_refused(tiff({{.more_tags = tag(TIFFTAG_IMAGEDESCRIPTION, "ImageJ=1\nimages=900\n")}}),
                "a stack of pages");
  check_refused(tiff({{.more_tags = tag(TIFFTAG_IMAGEDESCRIPTION, R"({"truncated": true})")}}),
                "a stack of pages");
}

TEST_CASE("three axes are written as pages, unless they are a picture's") {
  for (const auto& [array, axes, read] :
       {std::tuple(Array{Type::f32, {4, 5}}, Axes::plain, Axes::picture),
        {{Type::u8, {4, 5, 3}}, Axes::plain, Axes::pages},
        {{Type::u8, {4, 5, 3}}, Axes::picture, Axes::picture},
        {{Type::u16, {900, 500, 2}}, Axes::picture, Axes::picture},
        {{Type::i32, {300, 1, 1, 4}}, Axes::plain, Axes::pages}}) {
    const std::string values = noise(array.bytes());
    const std::string file = encode(".TIFF", array, values, {.orientation = 6, .axes = axes});
    CHECK((decode(file, array) == values));
    CHECK(appearance_of(file) == Appearance{.orientation = 6, .axes = read});
  }
  check_error([] { encode(".tif", {Type::u8, {4}}, "abcd"); }, {"rows and columns", ".npy"});
  check_error([] { encode(".png", {Type::u8, {2, 1, 1}}, "ab", {.axes = Axes::pages}); },
              {"not a volume", ".tif"});
}

TEST_CASE("a TIFF that would pass 4 GiB is a BigTIFF") {
  for (const std::uint64_t rows : {65'000UL, 65'536UL}) {
    struct Start final : Writer {
      explicit Start(std::string& to) : header(to) {}
      void write(std::uint64_t offset, std::span<const std::byte> from) override {
        if (offset == 0) header.assign(reinterpret_cast<const char*>(from.data()), 3);
      }
      std::string& header;
    };
    std::string header;
    const Sink sink{.open = [&] { return std::make_unique<Start>(header); }};
    io::create_tiff(sink, {Type::u8, {rows, 65'536}}).open();
    CHECK(header == (rows == 65'536 ? "II+" : "II*"));
  }
}

TEST_CASE("a damaged or unsupported TIFF is refused, with the place") {
  const std::string whole = tiff({{}, {.compression = COMPRESSION_ADOBE_DEFLATE}});
  check_refused(whole.substr(0, 100), "the header of the TIFF");
  check_refused(whole.substr(0, whole.size() - 400), "page 2 of the TIFF");
  const std::string volume = encode(".tif", {Type::u8, {3, 2, 2}}, noise(12));
  for (std::size_t size = 4; size < volume.size(); ++size)
    check_refused(volume.substr(0, size), "cut off at byte " + std::to_string(size));
  std::string damaged = whole;
  damaged.replace(whole.size() - 400, 50, 50, 'x');
  check_refused(damaged, "of page 2 of the TIFF cannot be read");
  check_refused(tiff({{.bits = 64, .format = SAMPLEFORMAT_COMPLEXIEEEFP}}),
                "page 1: sample format 6");

  check_refused(tiff({{.samples = 4, .bits = 16, .photometric = PHOTOMETRIC_SEPARATED}}),
                "colour model 5 in 16 bits is not supported");

  // The first two tags are the columns and the rows. Each is made a 32-bit number, and huge.
  std::string huge = tiff({{.rows = 1, .compression = COMPRESSION_LZW}});
  std::uint32_t tags = 0;
  std::memcpy(&tags, &huge[4], 4);
  huge.replace(tags + 4, 10, std::string("\4\0\1\0\0\0\0\0\0\x70", 10));
  check_refused(huge, "columns");
}

}  // namespace sluice::test
#else
TEST_CASE("a build without libtiff says so") {
  sluice::test::check_refused(std::string("II*\0....", 8), "has no TIFF");
}
#endif
