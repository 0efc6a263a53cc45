#include <sluice/io.hpp>

#include <algorithm>
#include <cctype>
#include <utility>

#include <sluice/graph/files.hpp>

#include "io/bmp.hpp"
#include "io/bytes.hpp"
#include "io/foreign.hpp"
#include "io/image.hpp"
#include "io/jpeg.hpp"
#include "io/npy.hpp"
#include "io/png.hpp"
#include "io/pnm.hpp"
#include "io/refuse.hpp"
#include "io/text.hpp"
#include "io/tiff.hpp"

namespace sluice::io {
namespace {

/// `doubt` is empty, or else says why the file may not be raw after all, and what to do then.
ArrayFile open_raw(Source file, const RawLayout& raw, const std::string& doubt,
                   const NoteHandler& note) {
  const Type type = *raw.type;
  // A job must know its length before it starts.
  if (!raw.shape) file = make_seekable(std::move(file));
  const Array array{type, raw.shape.value_or(std::vector{file.bytes / size_of(type)})};
  const std::uint64_t bytes = bytes_of(file.name, array);
  const auto refuse_shape = [=, name = file.name](const std::string& held) {
    refuse(name, "it has {} bytes, but {} takes {}; {}", held, to_string(array), bytes,
           doubt.empty() ? "check --dtype and --shape" : doubt);
  };
  if (file.bytes == Source::unknown) {
    const auto check_rest = [=] {
      if (!peek(file, bytes, 1).empty()) refuse_shape(fmt::format("more than {}", bytes));
    };
    file.bytes = bytes;
    file = with_end_check(std::move(file), check_rest);
  }
  if (bytes != file.bytes && raw.shape) refuse_shape(std::to_string(file.bytes));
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

struct Format {
  /// Each has a space on both sides.
  std::string_view extensions;
  /// From the file's first `signature_bytes`.
  bool (*recognises)(std::string_view start);
  ArrayFile (*open)(const Source&, const NoteHandler&);
  /// Null if it is only read.
  Sink (*create)(const Sink&, const Array&, std::string_view extension, const Appearance&);
  AppearanceParts holds{};
  bool holds_pages = false;
  /// Whether its content decides even where the caller has named a raw type. If not, its extension
  /// must agree: release 0.1 read such content as raw values.
  bool wins_over_raw = true;
};

constexpr std::uint64_t signature_bytes = 18;

using Text = std::string_view;

constexpr Format known_formats[] = {
    {.extensions = " .npy ",
     .recognises = [](Text start) { return start.starts_with(npy_signature); },
     .open = open_npy,
     .create = [](auto& file, auto& array, Text, auto&) { return create_npy(file, array); },
     .holds_pages = true},
    {.extensions = " .png ",
     .recognises = [](Text start) { return start.starts_with(png_signature); },
     .open = [](auto& file, auto&) { return open_png(file); },
     .create = [](auto& file, auto& array, Text,
                  auto& look) { return create_png(file, array, look); },
     .holds = {.orientation = true,
               .transparent_colour = true,
               .icc_profile = true,
               .png_chunks = true}},
    {.extensions = " .jpg .jpeg ",
     .recognises = [](Text start) { return start.starts_with(jpeg_signature); },
     .open = [](auto& file, auto&) { return open_jpeg(file); },
     .create = [](auto& file, auto& array, Text,
                  auto& look) { return create_jpeg(file, array, look); },
     .holds = {.orientation = true, .icc_profile = true}},
    {.extensions = " .pgm .ppm .pnm ",
     .recognises = begins_like_pnm,
     .open = open_pnm,
     .create = create_pnm,
     .holds = {.largest_value = true}},
    {.extensions = " .tif .tiff ",
     .recognises = begins_like_tiff,
     .open = [](auto& file, auto& note) { return open_tiff(make_seekable(file), note); },
     .create = [](auto& file, auto& array, Text,
                  auto& look) { return create_tiff(file, array, look); },
     .holds = {.orientation = true, .icc_profile = true},
     .holds_pages = true,
     .wins_over_raw = false},
    {.extensions = " .bmp ",
     .recognises = begins_like_bmp,
     .open = [](auto& file, auto&) { return open_bmp(make_seekable(file)); },
     .create = nullptr,
     .wins_over_raw = false},
};

/// `list` has a space on both sides of each.
bool is_among(std::string_view list, std::string_view extension) {
  return extension.find(' ') == std::string_view::npos &&
         list.find(fmt::format(" {} ", extension)) != std::string_view::npos;
}

/// Null for raw values, or an extension that is not known.
const Format* format_named(std::string_view extension) {
  const auto* const found = std::ranges::find_if(
      known_formats, [&](const Format& format) { return is_among(format.extensions, extension); });
  return found != std::end(known_formats) ? found : nullptr;
}

const Format* format_of(const Source& file, const RawLayout& raw) {
  const std::string start = peek(file, 0, signature_bytes);
  const Format* const named = format_named(extension_of(file.name));
  const auto* const found = std::ranges::find_if(known_formats, [&](const Format& format) {
    return (format.wins_over_raw || !raw.type || &format == named) && format.recognises(start);
  });
  return found != std::end(known_formats) ? found : nullptr;
}

bool names_raw(std::string_view extension) { return extension == ".raw" || extension == ".bin"; }

Sink encoded(const Sink& file, const std::string& extension, const Array& array,
             const Appearance& appearance) {
  if (const Format* const format = format_named(extension)) {
    if (format->create == nullptr)
      refuse(file.name, "{} is only read; write .png, or in a folder '{{}}.png'", extension);
    if (appearance.axes == Axes::pages && !format->holds_pages)
      refuse(file.name, "{} holds one picture, not a volume; write .tif or .npy", extension);
    return format->create(file, array, extension, appearance);
  }
  // A name such as /dev/stdout is seekable where the shell has opened a file for it.
  if (names_raw(extension) || (extension.empty() && (!file.seekable || file.is_descriptor)))
    return file;
  refuse(file.name,
         "the extension names no format; use .npy, .png, .jpg, .tif, .pgm, .ppm or .raw");
}

}  // namespace

ArrayFile open(const std::filesystem::path& path, const RawLayout& raw, const NoteHandler& note) {
  const Source file = read_in_order(path);
  try {
    if (const Format* const format = format_of(file, raw)) {
      ArrayFile opened = format->open(file, note);
      if (opened.image) opened.appearance.axes = Axes::picture;
      return opened;
    }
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
  if (peek(file, 0, 1).empty()) {
    refuse(
        file.name, "it is empty; {}",
        file.seekable ? "copy or write it again" : "see whether the program that writes it failed");
  }
  refuse(file.name, "it is not .npy, PNG, JPEG, TIFF, BMP, PGM or PPM; for raw values, give {}",
         "--dtype and --shape");
}

bool recognises(const std::filesystem::path& path, const RawLayout& raw) {
  const std::string extension = extension_of(path);
  if (format_named(extension) != nullptr || (raw.type && names_raw(extension))) return true;
  // Cameras' raw files begin as TIFF does, and often lie beside a JPEG of the same name.
  if (is_among(" .3fr .arw .cr2 .dcr .dng .erf .iiq .nef .nrw .pef .sr2 .srw ", extension))
    return false;
  try {
    const Source file = read_in_order(path);
    return format_of(file, raw) != nullptr || (raw.type && !foreign_format_of(file));
  } catch (const InputError&) {
    return false;
  }
}

Sink create(const std::filesystem::path& path, const Array& array, const Appearance& appearance,
            const NoteHandler& note) {
  const std::string extension = extension_of(path);
  const Format* const format = format_named(extension);
  const Appearance held = keep_only(keep_only(appearance, parts_that_fit(appearance, array)),
                                    format != nullptr ? format->holds : AppearanceParts{});
  Sink sink = encoded(write_file(path), extension, array, held);
  sink.bytes = bytes_of(sink.name, array);
  note_losses(sink.name, held, note);
  return sink;
}

std::uint64_t ArrayFile::samples_per_pixel() const {
  if (appearance.axes == Axes::pages) {
    refuse(source.name, "it is a volume of {} pages, not a picture; save each page as a file",
           array.items());
  }
  return array.shape.size() < 3 || array.values() == 0 ? 1 : array.width() / array.shape[1];
}

void check_type(const ArrayFile& file, Type type) {
  if (file.array.type == type) return;
  refuse(file.source.name, "it is {}, not {}; read it as that type, which with_type can choose",
         to_string(file.array), to_string(type));
}

Sink create_text(const std::filesystem::path& path) {
  const std::string extension = extension_of(path);
  if (extension == ".gz" || format_named(extension) != nullptr)
    refuse(path.string(), "the output is plain text, not {}; use .tsv", extension);
  return write_file(path);
}

}  // namespace sluice::io
