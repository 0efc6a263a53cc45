#pragma once

// The file formats of docs/formats.md, as sources and sinks. Link `sluice::io`.

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include <sluice/note.hpp>
#include <sluice/pipeline/appearance.hpp>
#include <sluice/pipeline/pipeline.hpp>

namespace sluice::io {

struct ArrayFile {
  Array array{};
  /// Gives native-endian values in C order. Damage that shows only while a run reads the file makes
  /// that run throw `InputError`.
  Source source{};
  /// One picture from an image format: rows by columns, and a third axis for grey and alpha (2),
  /// RGB (3) or RGBA (4). It is uint8 or uint16, but TIFF has other types and more channels too.
  bool image = false;
  Appearance appearance{};
  /// In no known format, and so read as `RawLayout` says.
  bool raw = false;

  /// The product of all axes past the second: 1 for a grey picture, and 3 for RGB. Throws
  /// `InputError` for a TIFF of several pages.
  std::uint64_t samples_per_pixel() const;
};

/// What a raw file does not say about itself: `--dtype` and `--shape`.
struct RawLayout {
  std::optional<Type> type{};
  /// One axis of the file's length where unset.
  std::optional<std::vector<std::uint64_t>> shape{};
};

/// Reads the header of a file or a pipe in any format of docs/formats.md, recognised by its
/// content. `raw` applies only to a file that is in none of them. `note` hears of what is doubtful,
/// now or while a run reads the file. Throws `InputError`.
ArrayFile open(const std::filesystem::path& path, const RawLayout& raw = {},
               const NoteHandler& note = ignore_note);

/// Whether a file is meant for `open`, by its start or its extension: a damaged one still is. It
/// suits `list_files`, and throws nothing.
bool recognises(const std::filesystem::path& path, const RawLayout& raw = {});

/// A file in the format that the extension names, which appears only in `Writer::finish`. A pipe,
/// descriptor or device with no extension gets raw values. One note names all of `appearance` that
/// the file will lack. Throws `InputError` if the path cannot be written or the format cannot hold
/// `array`.
Sink create(const std::filesystem::path& path, const Array& array,
            const Appearance& appearance = {}, const NoteHandler& note = ignore_note);

/// The same for the type, the shape and the appearance of another file. It is a template so that
/// a list in braces means an `Array`.
template <std::same_as<ArrayFile> File>
Sink create(const std::filesystem::path& path, const File& like,
            const NoteHandler& note = ignore_note) {
  return create(path, like.array, like.appearance, note);
}

/// Throws `InputError` unless the file holds values of that type.
void check_type(const ArrayFile& file, Type type);

/// The file as an input of `job`, whose items are its first axis. Throws as `check_type` does.
template <class T>
Channel<T> input(Pipeline& job, const ArrayFile& file) {
  check_type(file, type_of<T>());
  // Rows of no values still need a width.
  return job.input<T>(file.source, {.width = std::max<std::uint64_t>(file.array.width(), 1)});
}

/// Borrowed from the reader, until its next call.
struct Record {
  /// Up to the first white space. It may be empty.
  std::string_view name{};
  /// Without white space, and in the file's letter case.
  std::string_view sequence{};
};

/// Reads FASTA or FASTQ, plain or gzip, recognised by content, from a file or a pipe. It holds one
/// record at a time, and reads and inflates the text by `read_ahead`.
class RecordReader {
 public:
  /// Throws `InputError` if the file cannot be opened.
  explicit RecordReader(const std::filesystem::path& path);
  /// `file` has a `Reader`, which is read from first to last.
  explicit RecordReader(const Source& file);
  RecordReader(RecordReader&&) noexcept;
  RecordReader& operator=(RecordReader&&) noexcept;
  ~RecordReader();

  /// False at the end. Throws `InputError` with the file, the line and the cause.
  bool next(Record& record);

  /// How many records `next` has given.
  std::uint64_t count() const;

 private:
  class Parser;
  std::unique_ptr<Parser> parser_;
};

}  // namespace sluice::io
