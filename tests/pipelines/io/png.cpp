// The files are put together here from the specification, without libpng.
#include <zlib.h>

#include <array>

#include "files.hpp"

using namespace sluice;
using namespace sluice::test;
using namespace std::string_literals;

namespace {

enum Colour : char { grey = 0, rgb = 2, palette = 3, grey_alpha = 4, rgba = 6 };

std::string big_endian(std::uint64_t value) {
  std::string bytes;
  for (int shift = 24; shift >= 0; shift -= 8) bytes += static_cast<char>(value >> shift);
  return bytes;
}

std::uint64_t crc_of(const std::string& bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

std::string chunk(const std::string& name, const std::string& data) {
  return big_endian(data.size()) + name + data + big_endian(crc_of(name + data));
}

std::string deflated(const std::string& bytes) {
  uLongf size = compressBound(bytes.size());
  std::string packed(size, '\0');
  compress(reinterpret_cast<Bytef*>(packed.data()), &size,
           reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  return packed.substr(0, size);
}

struct Png {
  unsigned rows = 1;
  unsigned columns = 1;
  char bits = 8;
  Colour colour = grey;
  bool interlaced = false;
  std::string chunks{};

  unsigned stored() const { return std::array{1U, 0U, 3U, 1U, 2U, 0U, 4U}.at(unsigned(colour)); }

  std::string file(const std::string& lines) const {
    return around(chunk("IDAT", deflated(lines)));
  }

  /// The file with these IDAT chunks.
  std::string around(const std::string& data) const {
    const auto header = big_endian(columns) + big_endian(rows) +
                        std::string{bits, colour, 0, 0, static_cast<char>(interlaced)};
    return "\x89PNG\r\n\x1a\n" + chunk("IHDR", header) + chunks + data + chunk("IEND", "");
  }

  /// The unfiltered lines of all passes.
  std::string lines(const std::vector<unsigned>& samples) const {
    using Passes = std::vector<std::array<unsigned, 4>>;
    const Passes adam7{{0, 0, 8, 8}, {0, 4, 8, 8}, {4, 0, 8, 4}, {0, 2, 4, 4},
                       {2, 0, 4, 2}, {0, 1, 2, 2}, {1, 0, 2, 1}};
    std::string out;
    for (const auto& [top, left, down, across] : interlaced ? adam7 : Passes{{0, 0, 1, 1}}) {
      for (unsigned y = top; y < rows && left < columns; y += down) {
        out += '\0';
        unsigned used = 0;
        for (unsigned x = left; x < columns; x += across) {
          for (unsigned c = 0; c < stored(); ++c) {
            for (int bit = bits - 1; bit >= 0; --bit, ++used) {
              if (used % 8 == 0) out += '\0';
              const unsigned set = samples[(y * columns + x) * stored() + c] >> bit & 1;
              out.back() = static_cast<char>(out.back() | static_cast<char>(set << (7 - used % 8)));
            }
          }
        }
      }
    }
    return out;
  }
};

void check_samples(Png png) {
  const unsigned most = (1U << png.bits) - 1;
  const auto colours = noise(3 * (most + 1));
  png.chunks = chunk("gAMA", big_endian(100'000));
  if (png.colour == palette) png.chunks += chunk("PLTE", colours);
  std::vector<unsigned> samples(png.rows * png.columns * png.stored());
  std::string expected;
  for (unsigned i = 0; i < samples.size(); ++i) {
    samples[i] = (i + 1) * 2654435761U >> 13 & most;
    expected += png.colour == palette ? colours.substr(3 * samples[i], 3)
                : png.bits == 16      ? bytes_of<std::uint16_t>({std::uint16_t(samples[i])})
                                      : std::string{static_cast<char>(samples[i] * 255 / most)};
  }
  Array array{png.bits == 16 ? Type::u16 : Type::u8, {png.rows, png.columns}};
  if (png.colour != grey) array.shape.push_back(png.colour == palette ? 3 : png.stored());
  CHECK_MESSAGE(decode(png.file(png.lines(samples)), array) == expected, to_string(array), ", ",
                int{png.bits}, " bits, colour ", int{png.colour}, ", interlaced ", png.interlaced);
}

}  // namespace

TEST_CASE("PNG: every depth and colour type, interlaced or not") {
  for (const Colour colour : {grey, rgb, palette, grey_alpha, rgba}) {
    for (const char bits : std::array<char, 5>{1, 2, 4, 8, 16}) {
      if (bits == 16 ? colour == palette : bits < 8 && colour != grey && colour != palette)
        continue;
      for (const auto& [rows, columns] : {std::pair{1U, 1U}, {1, 9}, {2, 1}, {4, 3}, {19, 13}}) {
        check_samples({rows, columns, bits, colour, false});
        check_samples({rows, columns, bits, colour, true});
      }
    }
  }
}

TEST_CASE("PNG: a palette's transparency is a channel, and a transparent colour is not") {
  const Png indexed{1, 2, 8, palette, false, chunk("PLTE", "abcdef") + chunk("tRNS", "x")};
  CHECK(decode(indexed.file("\0\0\1"s), {Type::u8, {1, 2, 4}}) == "abcxdef\xff");
  const Png keyed{1, 2, 4, grey, false, chunk("tRNS", "\0\1"s)};
  CHECK(decode(keyed.file("\0\x12"s), {Type::u8, {1, 2}}) == "\x11\x22");
}

TEST_CASE("PNG: large or broken metadata is skipped") {
  const Png png{.chunks = chunk("iCCP", "broken") + chunk("tEXt", std::string(9'000'000, 'x'))};
  CHECK(decode(png.file("\0a"s), {Type::u8, {1, 1}}) == "a");
}

TEST_CASE("PNG: damage anywhere is refused") {
  const auto whole = Png{2, 2}.file("\0ab\0cd"s);
  for (std::size_t at = 4; at < whole.size(); ++at) {
    check_refused(whole.substr(0, at), "cut off at byte " + std::to_string(at));
    auto flipped = whole;
    flipped[at] ^= 1;
    check_refused(flipped, "byte");
  }
  check_refused(Png{3, 2}.file("\0ab\0cd"s), "Not enough image data");
  check_refused(Png{100'000, 100'000, 8, rgb, true}.file("\0"s), "promises");
  check_refused(Png{1, 1U << 30}.file("\0"s), "16777216 columns");
  const Png huge{70'000,  70'000, 1,
                 palette, true,   chunk("PLTE", "abc") + chunk("tEXt", std::string(600'000, 'x'))};
  check_refused(huge.file("\0"s), "limit of 8 GiB");
}

TEST_CASE("PNG: damage that libpng only warns of, or misses, is refused") {
  auto text = chunk("tEXt", "a\0b"s);
  text.back() ^= 1;
  check_refused(Png{.chunks = text}.file("\0a"s), "tEXt: CRC error");
  auto key = chunk("tRNS", "\0a"s);
  key.back() ^= 1;
  check_refused(Png{.chunks = key}.file("\0a"s), "tRNS: CRC error");

  // With the checksum in a chunk of its own, all the rows have been decoded before it is seen.
  auto packed = deflated("\0a"s);
  const auto split = [&] {
    const std::size_t end = packed.size() - 4;
    return Png{}.around(chunk("IDAT", packed.substr(0, end)) + chunk("IDAT", packed.substr(end)));
  };
  CHECK(decode(split(), {Type::u8, {1, 1}}) == "a");
  packed.back() ^= 1;
  check_refused(split(), "damaged");
  check_refused(Png{}.file("\0a\0b"s), "Too much image data");

  for (const char bits : {'\2', '\x08'}) {
    for (const bool interlaced : {false, true}) {
      const Png png{2, 2, bits, palette, interlaced, chunk("PLTE", "abcdef")};
      CHECK(decode(png.file(png.lines({0, 1, 1, 0})), {Type::u8, {2, 2, 3}}) == "abcdefdefabc");
      check_refused(png.file(png.lines({0, 1, 2, 0})), "row 1 has the palette index 2");
    }
  }
}

TEST_CASE("PNG: faults that change no pixel are not refused") {
  const Array one{Type::u8, {1, 1}};
  CHECK(decode(Png{}.around(chunk("IDAT", deflated("\0a"s) + "\0\0"s)), one) == "a");
  for (const auto& odd : {chunk("iCCP", "sRGB\0\0"s + deflated(noise(3144))) + chunk("sRGB", "\0"s),
                          chunk("gAMA", big_endian(0)), chunk("gAMA", ""), chunk("eXIf", "MM"),
                          chunk("PLTE", "abc"), chunk("tRNS", "too long")}) {
    CHECK(decode(Png{.chunks = odd}.file("\0a"s), one) == "a");
  }
  // The unused bits at the end of a row are no index.
  const Png padded{1, 1, 2, palette, false, chunk("PLTE", "abc")};
  CHECK(decode(padded.file("\0\x3f"s), {Type::u8, {1, 1, 3}}) == "abc");
}

TEST_CASE("PNG: the chunks that decide its look are read and written") {
  const auto exif = chunk("eXIf", "MM\0*\0\0\0\x08\0\1\1\x12\0\3\0\0\0\1\0\6\0\0\0\0\0\0"s);
  const auto gamma = chunk("gAMA", big_endian(100'000));
  const auto key = chunk("tRNS", "\1\2\0\3\xff\4"s);
  const auto profile = chunk("iCCP", "name\0\0"s + deflated("a profile"));
  const Png png{1, 1, 16, rgb, false, exif + gamma + profile + key};
  const Appearance appearance = appearance_of(png.file("\0abcdef"s));
  CHECK(appearance.orientation == 6);
  CHECK(appearance.transparent_colour == std::vector<std::uint16_t>{0x0102, 3, 0xff04});
  CHECK(appearance.colour_space.icc_profile == "a profile");
  const auto written = encode(".png", {Type::u16, {1, 1, 3}}, "abcdef", appearance);
  for (const auto& kept : {exif, gamma, key}) CHECK(written.find(kept) < written.find("IDAT"));
  CHECK(appearance_of(written) == appearance);

  const auto look = [](const std::string& chunks, char bits = 8) {
    return appearance_of(Png{.bits = bits, .chunks = chunks}.file("\0a"s));
  };
  CHECK(look(chunk("tRNS", "\0\1"s), 4).transparent_colour == std::vector<std::uint16_t>{0x11});
  CHECK(look(gamma).colour_space.png_chunks_matter);
  CHECK_FALSE(look(chunk("gAMA", big_endian(45'455))).colour_space.png_chunks_matter);
  CHECK(look(chunk("iCCP", "broken")).lost.size() == 1);
  CHECK(look(chunk("acTL", big_endian(2) + big_endian(0))).lost == std::vector{"animation"s});
}

TEST_CASE("PNG: PngSuite" * doctest::skip(!has_public_data())) {
  struct Case {
    const char* name;
    const char* array;
    std::uint64_t crc;  // of the samples that OpenCV 4.6 decodes, in RGB order and little-endian
  };
  for (const auto& [name, array, crc] : std::initializer_list<Case>{
           {"basi0g08", "uint8 (32, 32)", 0x784b4a4e},
           {"basi2c08", "uint8 (32, 32, 3)", 0x7855b9bf},
           {"basn0g01", "uint8 (32, 32)", 0x7238c005},
           {"basn0g08", "uint8 (32, 32)", 0x784b4a4e},
           {"basn0g16", "uint16 (32, 32)", 0x2ab15133},
           {"basn2c08", "uint8 (32, 32, 3)", 0x7855b9bf},
           {"basn2c16", "uint16 (32, 32, 3)", 0x8ec6de79},
           {"basn3p08", "uint8 (32, 32, 3)", 0xff6e2940},
           {"basn4a08", "uint8 (32, 32, 2)", 0xb076606c},
           {"basn6a08", "uint8 (32, 32, 4)", 0xa74df32c},
           {"s01n3p01", "uint8 (1, 1, 3)", 0xd243369f},
           {"s39i3p04", "uint8 (39, 39, 3)", 0xc06d7da1},
       }) {
    const auto file = io::open(public_data() / "png" / (name + ".png"s));
    CHECK(to_string(file.array) == array);
    CHECK_MESSAGE(crc_of(read_all(file)) == crc, std::string(name));
  }
}
