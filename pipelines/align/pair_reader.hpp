#pragma once

#include <filesystem>
#include <string>

#include <sluice/io.hpp>

namespace sluice::pipelines {

/// Two files of records in step. A file of just one record pairs it with each of the other's.
class PairReader {
 public:
  /// Both files begin to be read, on threads of their own. There is no pair until `advance`.
  PairReader(const std::filesystem::path& a, const std::filesystem::path& b);

  /// Takes the next pair in hand. Throws `InputError` for damage, or if one file ends before the
  /// other after none or several records.
  void advance();

  bool done() const { return done_; }
  const io::Record& a() const { return a_.record; }
  const io::Record& b() const { return b_.record; }

  /// Says so if one record has been paired with many, as a file that was cut off might be.
  void note_one_against_many(const NoteHandler& note) const;

 private:
  struct Side {
    explicit Side(const Source& file) : name(file.name), reader(file) {}

    /// False at the end, where `record` is the first one again.
    bool next();

    std::string name;
    io::RecordReader reader;
    io::Record record;
    /// Kept until a second record comes.
    std::string first_name;
    std::string first_sequence;
  };

  /// Opening a named pipe lets its writer go on, so both are opened before either is read.
  explicit PairReader(const std::pair<Source, Source>& files) : a_(files.first), b_(files.second) {}

  Side a_;
  Side b_;
  bool done_ = false;
};

}  // namespace sluice::pipelines
