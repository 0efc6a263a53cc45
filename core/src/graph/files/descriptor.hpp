#pragma once

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>
#include <system_error>
#include <utility>

namespace sluice::detail {

/// Throws an `E` that gives `errno` as the reason why `action` failed on `path`.
template <class E>
[[noreturn]] void throw_errno(std::string_view action, const std::filesystem::path& path) {
  const std::string cause = std::generic_category().message(errno);
  throw E(fmt::format("cannot {} {}: {}", action, path.string(), cause));
}

/// Owns a file descriptor, or the -1 of a call that failed.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (is_open()) close();
  }

  int number() const { return number_; }
  bool is_open() const { return number_ >= 0; }
  /// The name by which the file can be opened again or linked, even if it has no other.
  std::string proc_name() const { return fmt::format("/proc/self/fd/{}", number_); }
  /// False on an error. A network file system may report a full disk only here.
  bool close() { return ::close(std::exchange(number_, -1)) == 0; }

  /// Writes all of `from`, or throws an `Error` that names `path`.
  void write_at(std::uint64_t offset, std::span<const std::byte> from,
                const std::filesystem::path& path) const;

 private:
  int number_;
};

}  // namespace sluice::detail
