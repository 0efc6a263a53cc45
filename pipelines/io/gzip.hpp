#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "io/stream.hpp"

struct z_stream_s;  // NOLINT(readability-identifier-naming)

namespace sluice::io {

/// Unpacks gzip of any number of members.
class Gunzip {
 public:
  /// Borrows `input`.
  explicit Gunzip(ByteStream& input);
  ~Gunzip();

  /// Returns how much of `into` it filled: nothing only at the end. Throws `InputError`.
  std::size_t read(std::span<char> into);

 private:
  bool has_input();

  ByteStream& input_;
  std::unique_ptr<z_stream_s> zlib_;
  bool in_member_ = true;
};

}  // namespace sluice::io
