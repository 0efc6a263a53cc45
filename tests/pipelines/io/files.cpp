#include "files.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <random>

namespace sluice::test {
namespace {

/// While it lives, the process can map only 1 GiB more. Sanitizers have mapped far more already.
class MemoryCap {
 public:
  MemoryCap() {
    rlim_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    ::getrlimit(RLIMIT_AS, &before_);
    const rlim_t cap = pages * static_cast<rlim_t>(::getpagesize()) + (1U << 30);
    const rlimit capped{std::min(cap, before_.rlim_cur), before_.rlim_max};
    REQUIRE(::setrlimit(RLIMIT_AS, &capped) == 0);
  }
  ~MemoryCap() { ::setrlimit(RLIMIT_AS, &before_); }

 private:
  rlimit before_{};
};

}  // namespace

std::string read_all(const io::ArrayFile& file) {
  REQUIRE(file.source.bytes == file.array.bytes());
  std::string values(file.source.bytes, '\0');
  const auto reader = file.source.open();
  const std::uint64_t item = file.array.width() * size_of(file.array.type);
  for (std::uint64_t at = 0; at < values.size(); at += item) {
    reader->read(at, std::as_writable_bytes(std::span(values).subspan(at, item)));
  }
  return values;
}

std::string decode(std::string_view content, const Array& array, const io::RawLayout& raw) {
  const TempFile input(content);
  const auto file = io::open(input.path(), raw);
  CHECK(to_string(file.array) == to_string(array));
  return read_all(file);
}

std::string notes_on(std::string_view content, const io::RawLayout& raw) {
  const TempFile input(content);
  std::string notes;
  read_all(io::open(input.path(), raw, [&](std::string_view text) { notes.append(text) += '\n'; }));
  return notes;
}

Appearance appearance_of(std::string_view content) {
  const TempFile input(content);
  return io::open(input.path()).appearance;
}

void check_refused(std::string_view content, std::string_view cause, const io::RawLayout& raw) {
  const TempFile input(content);
  const MemoryCap cap;
  check_error([&] { read_all(io::open(input.path(), raw)); }, {input.path().string(), cause});
}

void write_all(const std::filesystem::path& path, const Array& array, std::string_view values,
               const Appearance& appearance, const NoteHandler& note) {
  const auto writer = io::create(path, array, appearance, note).open();
  const std::uint64_t item = array.width() * size_of(array.type);
  for (std::uint64_t at = 0; at < values.size(); at += item) {
    writer->write(at, std::as_bytes(std::span(values).subspan(at, item)));
  }
  writer->finish(values.size());
}

std::string encode(std::string_view extension, const Array& array, std::string_view values,
                   const Appearance& appearance, const NoteHandler& note) {
  const TempFolder folder;
  const auto path = folder / ("output" + std::string(extension));
  write_all(path, array, values, appearance, note);
  return read_text(path);
}

std::string noise(std::size_t bytes) {
  std::minstd_rand random(static_cast<unsigned>(bytes));
  std::string text(bytes, '\0');
  for (char& c : text) c = static_cast<char>(random() >> 8);
  return text;
}

}  // namespace sluice::test
