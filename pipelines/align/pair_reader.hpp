#pragma once

#include <filesystem>
#include <string>

#include <sluice/error.hpp>

#include <sluice/io.hpp>

namespace sluice::pipelines {

/// Two files of records in step, with one pair in hand until `advance`.
class PairReader {
 public:
  /// Reads the first pair. Throws as `advance` does.
  PairReader(const std::filesystem::path& a, const std::filesystem::path& b)
      : name_a_(a.string()), name_b_(b.string()), reader_a_(a), reader_b_(b) {
    advance();
  }

  /// Throws `InputError` for damage, or if one file ends before the other.
  void advance() {
    done_ = !reader_a_.next(a_);
    if (reader_b_.next(b_) != done_) return;
    const std::uint64_t count = done_ ? reader_a_.count() : reader_b_.count();
    throw InputError((done_ ? name_a_ : name_b_) + " ends after " + std::to_string(count) +
                     (count == 1 ? " record" : " records") + ", but " +
                     (done_ ? name_b_ : name_a_) + " has more; align needs as many in each");
  }

  bool done() const { return done_; }
  const io::Record& a() const { return a_; }
  const io::Record& b() const { return b_; }

 private:
  std::string name_a_;
  std::string name_b_;
  io::RecordReader reader_a_;
  io::RecordReader reader_b_;
  io::Record a_;
  io::Record b_;
  bool done_ = false;
};

}  // namespace sluice::pipelines
