#include "io/foreign.hpp"

#include <algorithm>
#include <cstdint>
#include <string>

#include <sluice/units.hpp>

#include "io/bytes.hpp"

namespace sluice::io {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view unpack_it = "unpack it first";
constexpr std::string_view convert_to_png = "convert it to PNG";
/// Release 0.1 read these as raw values under --dtype, and so they still are.
constexpr std::string_view without_dtype = "leave out --dtype";
constexpr std::string_view save_as_npy = "save its values as .npy";

struct Signature {
  /// A ? stands for any byte.
  std::string_view pattern;
  ForeignFormat format;
  std::size_t offset = 0;
};

constexpr Signature signatures[] = {
    {"PK\3\4", {"a zip archive, such as .npz", "unzip it, and name one .npy"}},
    {"PK\5\6", {"an empty zip archive", "write it again"}},
    {"\x1f\x8b\x08", {"compressed with gzip", unpack_it}},
    {"BZh?1AY&SY", {"compressed with bzip2", unpack_it}},
    {"\xfd\x37zXZ\0"sv, {"compressed with xz", unpack_it}},
    {"\x28\xb5\x2f\xfd", {"compressed with zstd", unpack_it}},
    {"\x04\x22\x4d\x18", {"compressed with LZ4", unpack_it}},
    {"7z\xbc\xaf\x27\x1c", {"a 7z archive", unpack_it}},
    {"Rar!\x1a\x07", {"a RAR archive", unpack_it}},
    {"ustar", {"a tar archive", unpack_it}, 257},

    // After "BM" come the file's size, two unused fields, and two small numbers of 4 bytes.
    {"BM??????????\0\0?\0\0\0"sv, {"a BMP image", without_dtype}},
    {"II*\0"sv, {"a TIFF image", without_dtype}},
    {"MM\0*"sv, {"a TIFF image", without_dtype}},
    {"II+\0\x08\0"sv, {"a BigTIFF image", without_dtype}},
    {"MM\0+\0\x08"sv, {"a BigTIFF image", without_dtype}},
    {"GIF8?a", {"a GIF image", convert_to_png}},
    {"WEBPVP8", {"a WebP image", convert_to_png}, 8},
    {"ftyphei", {"a HEIF image", convert_to_png}, 4},
    {"ftypavif", {"an AVIF image", convert_to_png}, 4},
    {"\0\0\0\x0cjP  "sv, {"a JPEG 2000 image", convert_to_png}},
    {"\0\0\0\x0cJXL "sv, {"a JPEG XL image", convert_to_png}},
    {"\x76\x2f\x31\x01", {"an OpenEXR image", save_as_npy}},
    {"DICM", {"a DICOM image", save_as_npy}, 128},
    {"n+1\0"sv, {"a NIfTI image", save_as_npy}, 344},
    {"SIMPLE  =", {"a FITS file", save_as_npy}},
    {"%PDF-", {"a PDF document", convert_to_png}},

    {"R???????WAVE", {"WAV audio", save_as_npy}},
    {"FORM????AIF", {"AIFF audio", save_as_npy}},
    {"fLaC", {"FLAC audio", save_as_npy}},
    {"OggS\0"sv, {"Ogg audio or video", save_as_npy}},
    {"ID3?\0"sv, {"MP3 audio", save_as_npy}},
    {"ftyp", {"MP4 audio or video", save_as_npy}, 4},
    {"RIFF????AVI ", {"AVI video", save_as_npy}},
    {"\x1a\x45\xdf\xa3", {"Matroska video", save_as_npy}},

    {"\x89HDF\r\n", {"an HDF5 file", save_as_npy}},
    {"CDF\1", {"a NetCDF file", save_as_npy}},
    {"CDF\2", {"a NetCDF file", save_as_npy}},
    {"MATLAB ?.? MAT", {"a MATLAB file", save_as_npy}},
    {"PAR1", {"a Parquet file", save_as_npy}},
    {"ARROW1", {"an Arrow file", save_as_npy}},
    {"SQLite format 3", {"an SQLite database", save_as_npy}},
    {"\x80?\x95????\0\0\0\0"sv, {"a Python pickle", save_as_npy}},

    {"\xff\xfeP\0?\0"sv, {"UTF-16 text", "save it as UTF-8"}},
    {"\xfe\xff\0P\0"sv, {"UTF-16 text", "save it as UTF-8"}},
    {"\xff\xfe?\0?\0?\0"sv, {"UTF-16 text", save_as_npy}},
    {"\xfe\xff\0?\0?\0"sv, {"UTF-16 text", save_as_npy}},
};

bool has_signature(std::string_view start, const Signature& signature) {
  if (start.size() < signature.offset) return false;
  return std::ranges::equal(
      signature.pattern, start.substr(signature.offset, signature.pattern.size()),
      [](char wanted, char found) { return wanted == '?' || wanted == found; });
}

/// Mostly ASCII, in words or lines, and with no control characters. Raw values seldom go far
/// without one of those.
bool looks_like_text(std::string_view start) {
  const auto is_control = [](std::uint8_t c) { return c < '\t' || (c > '\r' && c < ' '); };
  const auto beyond_ascii = std::ranges::count_if(start, [](std::uint8_t c) { return c > '~'; });
  return std::ranges::none_of(start, is_control) && beyond_ascii <= std::ssize(start) / 4 &&
         start.find_first_of(" \t\r\n,;") != std::string_view::npos;
}

}  // namespace

std::optional<ForeignFormat> foreign_format_of(const Source& file) {
  std::string start = peek(file, 0, 64_KiB);
  for (const Signature& signature : signatures) {
    if (has_signature(start, signature)) return signature.format;
  }
  if (start.starts_with(byte_order_mark)) start.erase(0, byte_order_mark.size());
  if (!looks_like_text(start)) return std::nullopt;
  if (start.starts_with('>') || start.starts_with('@'))
    return ForeignFormat{"FASTA or FASTQ text", "only align reads that"};
  return ForeignFormat{"plain text",
                       "save its numbers as .npy, say with numpy.loadtxt and numpy.save"};
}

}  // namespace sluice::io
