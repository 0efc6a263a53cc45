#pragma once

#include <cstdlib>
#include <cstring>
#include <numeric>
#include <string>
#include <vector>

#include <sluice/io.hpp>
#include "support/checks.hpp"

namespace sluice::test {

using Shape = std::vector<std::uint64_t>;

template <class T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

inline bool has_public_data() { return std::getenv("SLUICE_TEST_DATA") != nullptr; }
inline std::filesystem::path public_data() { return std::getenv("SLUICE_TEST_DATA"); }

/// A file with `content`, under a name that says nothing of its format.
class TempFile {
 public:
  explicit TempFile(std::string_view content) { write_text(path(), content); }
  std::filesystem::path path() const { return folder_ / "input"; }

 private:
  TempFolder folder_;
};

/// All the values, read an item at a time.
std::string read_all(const io::ArrayFile& file);

/// All the values of a file with `content`, which must hold `array`.
std::string decode(std::string_view content, const Array& array, const io::RawLayout& raw = {});

/// The notes, a line each, from opening a file with `content` and reading all of it.
std::string notes_on(std::string_view content, const io::RawLayout& raw = {});

Appearance appearance_of(std::string_view content);

/// Checks that opening or reading a file with `content` is refused, with its name and `cause`,
/// within 1 GiB of memory.
void check_refused(std::string_view content, std::string_view cause, const io::RawLayout& raw = {});

/// Writes `values` an item at a time, and finishes.
void write_all(const std::filesystem::path& path, const Array& array, std::string_view values,
               const Appearance& appearance = {}, const NoteHandler& note = ignore_note);

/// The file that `write_all` makes.
std::string encode(std::string_view extension, const Array& array, std::string_view values,
                   const Appearance& appearance = {}, const NoteHandler& note = ignore_note);

/// The same pseudo-random bytes at each call.
std::string noise(std::size_t bytes);

}  // namespace sluice::test
