#pragma once

#include <doctest/doctest.h>

#include <filesystem>
#include <initializer_list>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include <sluice/error.hpp>

namespace sluice::test {

/// Checks that `action` throws an `E` whose message holds each of `parts`.
template <class E = InputError, class Action>
void check_error(Action&& action, std::initializer_list<std::string_view> parts) {
  try {
    action();
    FAIL_CHECK("nothing was thrown");
  } catch (const E& error) {
    const std::string message = error.what();
    for (const auto part : parts) {
      CHECK_MESSAGE(message.find(part) != std::string::npos, message, "  lacks  ", part);
    }
  }
}

/// A new folder that is removed with its contents.
class TempFolder {
 public:
  TempFolder();
  ~TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(std::string_view name) const { return path_ / name; }
  /// How many files it holds.
  std::size_t size() const;

 private:
  std::filesystem::path path_;
};

/// The bytes of some values, as a file would hold them.
template <class T>
std::string as_text(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

std::string read_text(const std::filesystem::path& path);
void write_text(const std::filesystem::path& path, std::string_view text);

}  // namespace sluice::test
