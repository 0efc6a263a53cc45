#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string_view>

#include <sluice/graph/source.hpp>

namespace sluice::io {

/// Borrowed from the reader, until its next call.
struct Record {
  /// Up to the first white space. It may be empty.
  std::string_view name{};
  /// Without white space, and in the file's letter case.
  std::string_view sequence{};
};

/// Reads FASTA or FASTQ, plain or gzip, recognised by content. It holds one record at a time.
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
