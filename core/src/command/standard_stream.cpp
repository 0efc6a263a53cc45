#include "command/standard_stream.hpp"

#include <stdio_ext.h>

#include <climits>
#include <span>

namespace sluice::command {

// `std::ostream` turns what its buffer throws into `badbit`, which its users check.

StandardStream::StandardStream(std::FILE* file) : std::ostream(this), file_(file) {}

std::streamsize StandardStream::xsputn(const char* text, std::streamsize count) {
  const std::span letters(text, static_cast<std::size_t>(count));
  // Stdio is left to hold only what it can write without blocking, once the pipe has any room.
  if (file_ == stdout && ::__fpending(file_) + letters.size() < PIPE_BUF)
    return static_cast<std::streamsize>(std::fwrite(text, 1, letters.size(), file_));
  if (sync() != 0) return 0;
  writer().write(0, std::as_bytes(letters));
  return count;
}

StandardStream::Traits::int_type StandardStream::overflow(Traits::int_type letter) {
  const char one = Traits::to_char_type(letter);
  return letter == Traits::eof() || xsputn(&one, 1) == 1 ? Traits::not_eof(letter) : Traits::eof();
}

int StandardStream::sync() {
  if (::__fpending(file_) != 0) writer().wait_for_room();
  return std::fflush(file_) == 0 && std::ferror(file_) == 0 ? 0 : -1;
}

detail::StreamWriter& StandardStream::writer() {
  if (!writer_) writer_.emplace(detail::Destination{.descriptor = ::fileno(file_)});
  return *writer_;
}

}  // namespace sluice::command
