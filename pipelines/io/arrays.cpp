#include <sluice/io.hpp>

#include <algorithm>
#include <cctype>
#include <utility>

#include <sluice/graph/files.hpp>

#include "io/bytes.hpp"
#include "io/foreign.hpp"
#include "io/image.hpp"
#include "io/jpeg.hpp"
#include "io/npy.hpp"
#include "io/png.hpp"
#include "io/pnm.hpp"
#include "io/refuse.hpp"
#include "io/text.hpp"

namespace sluice::io {
namespace {

/// `doubt` is empty, or else says why the file may not be raw after all, and what to do then.
ArrayFile open_raw(Source file, const RawLayout& raw, const std::string& doubt,
                   const NoteHandler& note) {
  const Type type = *raw.type;
  const Array array{type, raw.shape.value_or(std::vector{file.bytes / size_of(type)})};
  const std::uint64_t bytes = bytes_of(file.name, array);
  if (bytes != file.bytes && raw.shape) {
    refuse(file.name, "it has {} bytes, but {} takes {}; {}", file.bytes, to_string(array), bytes,
           doubt.empty() ? "check --dtype and --shape" : doubt);
  }
  if (bytes != file.bytes) {
    refuse(file.name, "its {} bytes are not a whole number of {} values; {}", file.bytes,
           to_string(type), doubt.empty() ? "check --dtype" : doubt);
  }
  if (!doubt.empty()) {
    note(fmt::format("{}: all its bytes are read as raw {} because of --dtype, but {}", file.name,
                     to_string(type), doubt));
  }
  // The array's shape is settled, so its source must not follow a file that grows.
  file.growth = {};
  return {.array = array, .source = std::move(file), .raw = true};
}

std::string extension_of(const std::filesystem::path& path) {
  std::string extension = path.extension().string();
  std::ranges::transform(extension, extension.begin(),
                         [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
  return extension;
}

bool is_jpeg(std::string_view extension) { return extension == ".jpg" || extension == ".jpeg"; }

bool is_pnm(std::string_view extension) {
  return extension == ".pgm" || extension == ".ppm" || extension == ".pnm";
}

AppearanceParts parts_held_by(std::string_view extension) {
  const bool png = extension == ".png";
  return {.orientation = png || is_jpeg(extension),
          .largest_value = is_pnm(extension),
          .transparent_colour = png,
          .icc_profile = png || is_jpeg(extension),
          .png_chunks = png};
}

Sink encoded(const Sink& file, const std::string& extension, const Array& array,
             const Appearance& appearance) {
  if (extension == ".npy") return create_npy(file, array);
  if (extension == ".png") return create_png(file, array, appearance);
  if (is_jpeg(extension)) return create_jpeg(file, array, appearance);
  if (is_pnm(extension)) return create_pnm(file, array, extension, appearance);
  if (extension == ".raw" || extension == ".bin") return file;
  // A name such as /dev/stdout is seekable where the shell has opened a file for it.
  if (extension.empty() && (!file.seekable || file.is_descriptor)) return file;
  refuse(file.name, "the extension names no format; use .npy, .png, .jpg, .pgm, .ppm or .raw");
}

}  // namespace

ArrayFile open(const std::filesystem::path& path, const RawLayout& raw, const NoteHandler& note) {
  const Source file = read_file(path);
  const std::string start = peek(file, 0, 8);
  try {
    if (start.starts_with(npy_signature)) return open_npy(file, note);
    if (start.starts_with(png_signature)) return open_png(file);
    if (start.starts_with(jpeg_signature)) return open_jpeg(file);
    if (begins_like_pnm(start)) return open_pnm(file, note);
  } catch (const BadHeader& error) {
    // Raw values can begin like an image by chance, but do not go on to a whole header.
    if (!raw.type) throw;
    return open_raw(file, raw, fmt::format("it begins like an image ({})", error.what()), note);
  }

  const auto foreign = foreign_format_of(file);
  if (raw.type) {
    return open_raw(
        file, raw,
        foreign ? fmt::format("it seems to be {}; if so, {}", foreign->name, foreign->way_out) : "",
        note);
  }
  if (foreign) refuse(file.name, "it is {}; {}", foreign->name, foreign->way_out);
  if (start.empty()) refuse(file.name, "it is empty; copy or write it again");
  refuse(file.name, "it is not .npy, PNG, JPEG, PGM or PPM; for raw values, give {}",
         "--dtype and --shape");
}

Sink create(const std::filesystem::path& path, const Array& array, const Appearance& appearance,
            const NoteHandler& note) {
  const std::string extension = extension_of(path);
  const Appearance held =
      keep_only(keep_only(appearance, parts_that_fit(appearance, array)), parts_held_by(extension));
  Sink sink = encoded(write_file(path), extension, array, held);
  sink.bytes = bytes_of(sink.name, array);
  note_losses(sink.name, held, note);
  return sink;
}

std::uint64_t ArrayFile::samples_per_pixel() const {
  return array.shape.size() < 3 || array.values() == 0 ? 1 : array.width() / array.shape[1];
}

void check_type(const ArrayFile& file, Type type) {
  if (file.array.type == type) return;
  refuse(file.source.name, "it is {}, not {}; read it as that type, which with_type can choose",
         to_string(file.array), to_string(type));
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
