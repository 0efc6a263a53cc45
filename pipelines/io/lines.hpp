#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "io/stream.hpp"

namespace sluice::io {

/// The lines of a text file, plain or gzip, ended by LF, CR LF or CR. A line comes in pieces, so
/// its length costs no memory. A thread of its own reads and inflates the file.
class Lines {
 public:
  static constexpr int end = ByteStream::end;

  explicit Lines(const Source& file);

  const std::string& name() const { return input_.name(); }
  bool is_gzip() const { return is_gzip_; }
  /// Of the line that the next character is in, from 1.
  std::uint64_t number() const { return number_; }

  /// The next character, or `end`.
  int peek() { return rest_.empty() && !fill() ? end : static_cast<std::uint8_t>(rest_.front()); }

  /// Drops the character that `peek` gave.
  void drop() {
    if (rest_.front() == '\n') ++number_;
    rest_.remove_prefix(1);
  }

  /// Calls `take(piece)` with all that is left of this line, without its end.
  template <class Take>
  void take_line(Take take) {
    while (peek() != end) {
      const auto piece = rest_.substr(0, rest_.find('\n'));
      take(piece);
      rest_.remove_prefix(piece.size());
      if (!rest_.empty()) return drop();
    }
  }

  void skip_line() {
    take_line([](std::string_view) {});
  }

 private:
  bool fill();

  bool is_gzip_;
  ByteStream input_;
  std::vector<char> buffer_;
  std::string_view rest_;
  bool after_cr_ = false;
  std::uint64_t number_ = 1;
};

}  // namespace sluice::io
