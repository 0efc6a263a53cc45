#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include <sluice/error.hpp>

#include <sluice/io.hpp>

namespace sluice::fuzz {

/// Each program defines this. It may throw `InputError`, and nothing else.
void try_input(std::string_view input);

inline void require(bool holds) {
  if (!holds) std::abort();
}

/// Borrows `content`.
inline Source file_of(std::string_view content) {
  struct Memory final : Reader {
    std::string_view bytes;
    explicit Memory(std::string_view all) : bytes(all) {}
    void read(std::uint64_t offset, std::span<std::byte> into) override {
      require(offset <= bytes.size() && into.size() <= bytes.size() - offset);
      std::memcpy(into.data(), bytes.data() + offset, into.size());
    }
  };
  return {.name = "input", .bytes = content.size(), .open = [=] {
            return std::make_unique<Memory>(content);
          }};
}

/// A file in memory, which holds `content` until the next call.
inline std::string path_of(std::string_view content) {
  static const int file = ::memfd_create("input", 0);
  require(::ftruncate(file, 0) == 0 &&
          ::pwrite(file, content.data(), content.size(), 0) == std::ssize(content));
  return "/proc/self/fd/" + std::to_string(file);
}

/// Reads all the values of an uncompressed file of `file_bytes`, in pieces that split rows.
inline void read_values(const io::ArrayFile& file, std::uint64_t file_bytes) {
  require(file.source.bytes == file.array.bytes() && file.array.values() <= file_bytes);
  const auto reader = file.source.open();
  std::vector<std::byte> piece(7 * size_of(file.array.type));
  for (std::uint64_t at = 0; at < file.source.bytes; at += piece.size()) {
    reader->read(at, std::span(piece).first(std::min(piece.size(), file.source.bytes - at)));
  }
}

/// Reads a picture that may be compressed, unless that would only spend the fuzzer's time.
inline void read_small(const io::ArrayFile& file) {
  require(file.source.bytes == file.array.bytes());
  if (file.source.bytes > 1 << 20) return;
  std::vector<std::byte> values(file.source.bytes);
  file.source.open()->read(0, values);
}

}  // namespace sluice::fuzz

// NOLINTNEXTLINE(readability-identifier-naming, misc-definitions-in-headers)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  try {
    sluice::fuzz::try_input({data, size});
  } catch (const sluice::InputError& error) {
    sluice::fuzz::require(std::strpbrk(error.what(), "\r\n") == nullptr);
  }
  return 0;
}
