#include "files.hpp"

namespace sluice::test {
namespace {

using namespace std::string_literals;

std::string little(std::int64_t number, int bytes = 4) {
  std::string text;
  for (int i = 0; i < bytes; ++i) text += static_cast<char>(number >> (8 * i));
  return text;
}

/// `table` is the palette or the masks.
std::string bmp(int columns, int rows, int bits, int coding, const std::string& table,
                const std::string& pixels) {
  const auto start = 54 + std::ssize(table);
  return "BM" + little(start + std::ssize(pixels)) + little(0) + little(start) + little(40) +
         little(columns) + little(rows) + little(1, 2) + little(bits, 2) + little(coding) +
         std::string(20, '\0') + table + pixels;
}

const std::string three_greys = "aaa\0bbb\0ccc\0"s;

}  // namespace

TEST_CASE("a BMP is read from the top, as RGB, without the padding of its rows") {
  const Array two{Type::u8, {2, 1, 3}};
  CHECK(decode(bmp(1, 2, 24, 0, "", "bgr.BGR."), two) == "RGBrgb");
  CHECK(decode(bmp(1, -2, 24, 0, "", "bgr.BGR"), two) == "rgbRGB");
  CHECK(decode(bmp(1, 2, 32, 0, "", "bgr.BGR."), two) == "RGBrgb");
  CHECK(decode(bmp(1, 2, 8, 0, "bgr.BGR.", "\1...\0..."s), two) == "rgbRGB");
  const std::string oldest = "BM" + little(0, 8) + little(32) + little(12) + little(1, 2) +
                             little(2, 2) + little(1, 2) + little(1, 2) + "bgrBGR\x80...\0..."s;
  CHECK(decode(oldest, two) == "rgbRGB");
}

TEST_CASE("a BMP with a grey palette has one channel, at any depth") {
  const Array three{Type::u8, {1, 3}};
  CHECK(decode(bmp(3, 1, 1, 0, three_greys.substr(0, 8), "\xa0..."), three) == "bab");
  CHECK(decode(bmp(3, 1, 2, 0, three_greys, "\x84..."), three) == "cab");
  CHECK(decode(bmp(3, 1, 4, 0, three_greys, "\x20\x10.."), three) == "cab");
}

TEST_CASE("a BMP's masks say where its colours are") {
  CHECK(decode(bmp(1, 1, 16, 0, "", little(0x7c21)), {Type::u8, {1, 1, 3}}) == "\xf8\x08\x08");
  const auto masks = [](std::int64_t r, std::int64_t g, std::int64_t b) {
    return little(r) + little(g) + little(b);
  };
  CHECK(decode(bmp(1, 1, 16, 3, masks(0xf800, 0x7e0, 0x1f), little(0x0fe1)),
               {Type::u8, {1, 1, 3}}) == "\x08\xfc\x08");
  const Array alpha{Type::u8, {1, 1, 4}};
  CHECK(decode(bmp(1, 1, 32, 3, masks(0xff, 0xff00, 0xff0000), "rgb."), alpha) == "rgb\xff");
  CHECK(decode(bmp(1, 1, 32, 6, masks(0xff00, 0xff0000, 0xff000000) + little(0xff), "argb"),
               alpha) == "rgba");
  check_refused(bmp(1, 1, 32, 3, masks(5, 0, 0), "...."), "colour mask 0x5");
}

TEST_CASE("run-length coded BMP has runs, literals and jumps") {
  const Array array{Type::u8, {3, 4}};
  const std::string in_8_bits = "\4\1\0\0"s + "\0\3\2\1\2\0"s + "\0\2\0\1"s + "\1\2\0\1"s;
  CHECK(decode(bmp(4, 3, 8, 1, three_greys, in_8_bits), array) == "aaaccbcabbbb");
  const std::string in_4_bits = "\4\x12\0\0"s + "\0\3\x21\x20\0\0"s + "\4\x11";
  CHECK(decode(bmp(4, 3, 4, 2, three_greys, in_4_bits), array) == "bbbbcbcabcbc");
  check_refused(bmp(4, 3, 8, 1, three_greys, "\5\1"), "byte 68: a run passes the end of its row");
  check_refused(bmp(4, 3, 8, 1, three_greys, "\4\1\0\0"s), "cut off");
}

TEST_CASE("a damaged or unsupported BMP is refused, with the place") {
  const std::string whole = bmp(1, 2, 24, 0, "", "bgr.BGR");
  for (std::size_t size = 18; size < whole.size(); ++size)
    check_refused(whole.substr(0, size), "cut off at byte " + std::to_string(size));
  check_refused(bmp(1, 1, 8, 0, three_greys, "\3..."), "row 0 has the palette index 3");
  check_refused(bmp(1, 1, 7, 0, "", "...."), "byte 28");
  check_refused(bmp(1, 1, 24, 4, "", "...."), "byte 30");
  check_refused(bmp(-1, 1, 24, 0, "", "...."), "columns");
  check_refused(bmp(1 << 24, 1 << 30, 24, 0, "", "...."), "cut off");
  check_refused(bmp(1 << 24, 1 << 30, 8, 1, three_greys, "\0\1"s), "limit of 8 GiB");
  check_error([] { encode(".bmp", {Type::u8, {1, 1}}, "x"); }, {"only read", ".png"});
}

}  // namespace sluice::test
