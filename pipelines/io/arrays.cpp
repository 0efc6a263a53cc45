#include "io/arrays.hpp"

#include <algorithm>
#include <cctype>

#include <sluice/graph/files.hpp>

#include "io/bytes.hpp"
#include "io/jpeg.hpp"
#include "io/npy.hpp"
#include "io/png.hpp"
#include "io/pnm.hpp"
#include "io/refuse.hpp"

namespace sluice::io {
namespace {

using namespace std::string_view_literals;

ArrayFile open_raw(const Source& file, const RawLayout& raw) {
  const Type type = *raw.type;
  const Array array{type, raw.shape.value_or(std::vector{file.bytes / size_of(type)})};
  const std::uint64_t bytes = bytes_of(file.name, array);
  if (bytes != file.bytes && raw.shape) {
    refuse(file.name, "it has {} bytes, but {} takes {}; check --dtype and --shape", file.bytes,
           to_string(array), bytes);
  }
  if (bytes != file.bytes) {
    refuse(file.name, "its {} bytes are not a whole number of {} values; check --dtype", file.bytes,
           to_string(type));
  }
  return {.array = array, .source = file};
}

/// Why a file that begins with `start` is not read.
std::string_view why_unread(std::string_view start) {
  if (start.empty()) return "it is empty; copy or write it again";
  if (start.starts_with("PK\3\4"))
    return "it is a .npz or zip archive; unzip it, and name one .npy";
  if (start.starts_with("\x1f\x8b")) return "it is compressed with gzip; unpack it first";
  if (start.starts_with("II*\0"sv) || start.starts_with("MM\0*"sv)) {
    return "TIFF is not supported; convert it to PNG";
  }
  if (start.starts_with("\xff\xfeP\0"sv) || start.starts_with("\xfe\xff\0P"sv)) {
    return "it is UTF-16 text; save it as UTF-8";
  }
  return "it is not .npy, PNG, JPEG, PGM or PPM; for raw values, give --dtype and --shape";
}

std::string extension_of(const std::filesystem::path& path) {
  std::string extension = path.extension().string();
  std::ranges::transform(extension, extension.begin(),
                         [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
  return extension;
}

Sink encoded(const Sink& file, const std::string& extension, const Array& array) {
  if (extension == ".npy") return create_npy(file, array);
  if (extension == ".png") return create_png(file, array);
  if (extension == ".jpg" || extension == ".jpeg") return create_jpeg(file, array);
  if (extension == ".pgm" || extension == ".ppm" || extension == ".pnm") {
    return create_pnm(file, array, extension);
  }
  if (extension == ".raw" || extension == ".bin") return file;
  if (extension.empty() && !file.seekable) return file;
  refuse(file.name, "the extension names no format; use .npy, .png, .jpg, .pgm, .ppm or .raw");
}

}  // namespace

ArrayFile open_array(const std::filesystem::path& path, const RawLayout& raw) {
  const Source file = read_file(path);
  const std::string start = peek(file, 0, 8);
  try {
    if (start.starts_with(npy_signature)) return open_npy(file);
    if (start.starts_with(png_signature)) return open_png(file);
    if (start.starts_with(jpeg_signature)) return open_jpeg(file);
    if (begins_like_pnm(start)) return open_pnm(file);
  } catch (const BadHeader&) {
    // Raw values can begin like an image by chance, but do not go on to a whole header.
    if (!raw.type) throw;
  }
  if (!raw.type) refuse(file.name, "{}", why_unread(start));
  return open_raw(file, raw);
}

Sink create_array(const std::filesystem::path& path, const Array& array) {
  Sink sink = encoded(write_file(path), extension_of(path), array);
  sink.bytes = bytes_of(sink.name, array);
  return sink;
}

Sink create_text(const std::filesystem::path& path) {
  const std::string extension = extension_of(path);
  for (const char* other : {".gz", ".npy", ".png", ".jpg", ".jpeg", ".pgm", ".ppm", ".pnm"}) {
    if (extension == other)
      refuse(path.string(), "the output is plain text, not {}; use .tsv", other);
  }
  return write_file(path);
}

}  // namespace sluice::io
