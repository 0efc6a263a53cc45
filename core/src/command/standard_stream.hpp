#pragma once

#include <cstdio>
#include <optional>
#include <ostream>
#include <streambuf>

#include "graph/files/stream_writer.hpp"

namespace sluice::command {

/// Standard output or standard error. Unlike `std::cout`, it gives up on a full pipe once the
/// command is cancelled. It shares stdio's buffer, so what a program prints through `std::cout` or
/// `printf` stays in order with it.
class StandardStream final : private std::streambuf, public std::ostream {
 public:
  explicit StandardStream(std::FILE* file);

 private:
  using Traits = std::streambuf::traits_type;

  std::streamsize xsputn(const char* text, std::streamsize count) override;
  Traits::int_type overflow(Traits::int_type letter) override;
  int sync() override;

  detail::StreamWriter& writer();

  std::FILE* file_;
  std::optional<detail::StreamWriter> writer_;
};

}  // namespace sluice::command
