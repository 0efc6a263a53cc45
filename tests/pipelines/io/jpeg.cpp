#include <cstdio>  // jpeglib.h needs it first

#include <jpeglib.h>

#include <algorithm>
#include <cstdlib>

#include "files.hpp"

using namespace sluice;
using namespace sluice::test;
using namespace std::string_literals;

namespace {

constexpr unsigned rows = 37;
constexpr unsigned columns = 51;
const Array colour{Type::u8, {rows, columns, 3}};

/// A smooth picture whose channels differ.
std::string ramps(unsigned channels) {
  std::string samples;
  for (unsigned pixel = 0; pixel < rows * columns; ++pixel) {
    for (unsigned c = 0; c < channels; ++c) {
      samples += static_cast<char>(40 * c + pixel / columns * 2 + pixel % columns);
    }
  }
  return samples;
}

/// The ramps, as libjpeg writes them with the settings that `adjust` makes.
std::string jpeg(J_COLOR_SPACE space, void (*adjust)(j_compress_ptr)) {
  const unsigned channels = space == JCS_CMYK ? 4 : 3;
  jpeg_error_mgr errors{};
  jpeg_compress_struct info{};
  info.err = jpeg_std_error(&errors);
  jpeg_create_compress(&info);
  unsigned char* data = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&info, &data, &size);
  info.image_height = rows;
  info.image_width = columns;
  info.input_components = static_cast<int>(channels);
  info.in_color_space = space;
  jpeg_set_defaults(&info);
  adjust(&info);
  jpeg_start_compress(&info, TRUE);
  auto samples = ramps(channels);
  while (info.next_scanline < rows) {
    auto* row = reinterpret_cast<JSAMPROW>(&samples[info.next_scanline * columns * channels]);
    jpeg_write_scanlines(&info, &row, 1);
  }
  jpeg_finish_compress(&info);
  jpeg_destroy_compress(&info);
  std::string file(reinterpret_cast<const char*>(data), size);
  std::free(data);
  return file;
}

void unchanged(j_compress_ptr) {}
void with_restarts(j_compress_ptr info) { info->restart_interval = 1; }

/// `file` with `filler` before each marker that follows the start of its first scan.
std::string padded(std::string file, const std::string& filler) {
  for (std::size_t at = file.size() - 2; at > file.find("\xff\xda"); --at) {
    if (file[at] == '\xff' && file[at + 1] != 0) file.insert(at, filler);
  }
  return file;
}

std::string segment(char marker, const std::string& content) {
  const std::size_t length = content.size() + 2;
  return std::string{'\xff', marker, static_cast<char>(length >> 8), static_cast<char>(length)} +
         content;
}

}  // namespace

TEST_CASE("JPEG: what is written is read back closely") {
  for (const Array& array : {Array{Type::u8, {rows, columns}}, colour}) {
    const auto values = ramps(array.shape.size() == 2 ? 1 : 3);
    const auto got = decode(encode(".jpg", array, values), array);
    CHECK(std::ranges::equal(
        got, values, [](unsigned char a, unsigned char b) { return std::abs(a - b) <= 3; }));
  }
}

TEST_CASE("JPEG: the coding of the same coefficients changes no pixel") {
  const auto plain = jpeg(JCS_RGB, unchanged);
  const auto expected = decode(plain, colour);
  CHECK(decode(jpeg(JCS_RGB, jpeg_simple_progression), colour) == expected);
  CHECK(decode(jpeg(JCS_RGB, with_restarts), colour) == expected);
  const auto metadata = "\xff\xe1\xff\xff" + noise(65533);
  CHECK(decode(plain.substr(0, 2) + metadata + metadata + metadata + "\0\0"s + plain.substr(2) +
                   "a trailer",
               colour) == expected);
}

TEST_CASE("JPEG: padding before a marker is skipped, and other bytes there are damage") {
  for (const auto adjust : {unchanged, with_restarts, jpeg_simple_progression}) {
    const auto whole = jpeg(JCS_RGB, adjust);
    const auto expected = decode(whole, colour);
    for (const std::size_t count : {1U, 2U, 3U, 4U, 5U, 6U, 7U, 8U, 16U, 140'000U}) {
      for (const auto& filler : {std::string(count, '\0'), std::string(count, '\xff'),
                                 std::string(count, '\0') + "\xff\xff\0"s}) {
        CHECK(decode(padded(whole, filler), colour) == expected);
      }
    }
    check_refused(padded(whole, std::string(32, 'x')), "extraneous");
    check_refused(padded(whole, std::string(32, 'x') + std::string(8, '\0')), "extraneous");
  }
}

TEST_CASE("JPEG: the orientation is found in either byte order, and malformed EXIF has none") {
  const auto plain = jpeg(JCS_RGB, unchanged);
  const auto with = [&](const std::string& segments) {
    return appearance_of(plain.substr(0, 2) + segments + plain.substr(2));
  };
  const auto exif = [](const std::string& content) {
    return segment('\xe1', "Exif\0\0"s + content);
  };
  const auto big = "MM\0*\0\0\0\x08\0\1\1\x12\0\3\0\0\0\1\0\6"s;
  const auto little = "II*\0\x08\0\0\0\2\0\x0f\1\2\0\2\0\0\0a\0\0\0\x12\1\3\0\1\0\0\0\x08\0"s;
  CHECK(with(exif(big)).orientation == 6);
  CHECK(with(segment('\xe1', "XMP") + exif(little)).orientation == 8);
  CHECK(with(exif(big.substr(0, big.size() - 1) + '\x09')).orientation == 1);
  for (std::size_t length = 0; length < little.size(); ++length)
    CHECK(with(exif(little.substr(0, length))).orientation == 1);

  // The first of two parts of a profile, alone.
  CHECK(with(segment('\xe2', "ICC_PROFILE\0\1\2part"s)).lost.size() == 1);
  std::string many = exif(big);
  for (int i = 0; i < 1'000'000; ++i) many += segment('\xe1', "");
  CHECK(with(many).orientation == 6);
}

TEST_CASE("JPEG: a cut-off file is an error, never a grey picture") {
  for (const auto& whole : {jpeg(JCS_RGB, unchanged), jpeg(JCS_RGB, jpeg_simple_progression)}) {
    for (std::size_t cut = 1; cut + 3 < whole.size(); cut += 7) {
      check_refused(whole.substr(0, whole.size() - cut), "cut off");
    }
  }
  auto holed = jpeg(JCS_RGB, unchanged);
  check_refused(holed.erase(holed.size() - 60, 58), "premature end");
}

TEST_CASE("JPEG: refusals name the cause") {
  check_refused(jpeg(JCS_CMYK, unchanged), "CMYK");
  auto huge = jpeg(JCS_RGB, jpeg_simple_progression);
  check_refused(huge.replace(huge.find("\xff\xc2") + 5, 4, "\xf0\1\xf0\1"), "promises");
  check_refused(huge.insert(2, 13'000'000, '\xff'), "limit of 8 GiB");

  // A first scan may be repeated at will.
  auto endless = jpeg(JCS_RGB, jpeg_simple_progression);
  const auto first = endless.find("\xff\xda");
  auto scan = endless.substr(first, endless.find("\xff\xc4", first) - first);
  scan[13] = 0;  // at full precision
  endless.resize(first);
  for (int count = 0; count < 501; ++count) endless += scan;
  check_refused(endless + "\xff\xd9", "more than 500 scans");
}
