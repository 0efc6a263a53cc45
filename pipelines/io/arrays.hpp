#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include <sluice/graph/sink.hpp>
#include <sluice/graph/source.hpp>
#include <sluice/note.hpp>
#include <sluice/pipeline/appearance.hpp>
#include <sluice/pipeline/array.hpp>

namespace sluice::io {

struct ArrayFile {
  Array array{};
  /// Gives native-endian values in C order. Damage that shows only while a run reads the file makes
  /// that run throw `InputError`.
  Source source{};
  /// Read from an image format: uint8 or uint16, rows by columns, and a third axis for grey and
  /// alpha (2), RGB (3) or RGBA (4).
  bool image = false;
  Appearance appearance{};
  /// In no known format, and so read as `RawLayout` says.
  bool raw = false;
};

/// What a raw file does not say about itself: `--dtype` and `--shape`.
struct RawLayout {
  std::optional<Type> type{};
  /// One axis of the file's length where unset.
  std::optional<std::vector<std::uint64_t>> shape{};
};

/// Reads the header of a file in any format of docs/formats.md, recognised by its content. `raw`
/// applies only to a file that is in none of them. `note` hears of what is doubtful, now or while a
/// run reads the file. Throws `InputError`.
ArrayFile open_array(const std::filesystem::path& path, const RawLayout& raw = {},
                     const NoteHandler& note = ignore_note);

/// A file in the format that the extension names, which appears only in `Writer::finish`. A pipe,
/// descriptor or device with no extension gets raw values. One note names all of `appearance` that
/// the file will lack. Throws `InputError` if the path cannot be written or the format cannot hold
/// `array`.
Sink create_array(const std::filesystem::path& path, const Array& array,
                  const Appearance& appearance = {}, const NoteHandler& note = ignore_note);

/// Lines of text may go by any name but one that promises another format.
Sink create_text(const std::filesystem::path& path);

}  // namespace sluice::io
