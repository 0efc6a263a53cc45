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
  CHECK(decode(jpeg(JCS_RGB, [](j_compress_ptr i) { i->restart_interval = 1; }), colour) ==
        expected);
  const auto metadata = "\xff\xe1\xff\xff" + noise(65533);
  CHECK(decode(plain.substr(0, 2) + metadata + metadata + metadata + "\0\0"s + plain.substr(2) +
                   "a trailer",
               colour) == expected);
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
