#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <utility>

#include <sluice/error.hpp>
#include <sluice/graph/files.hpp>

#include "graph/files/descriptor.hpp"
#include "graph/files/pipe.hpp"
#include "graph/files/standard_input.hpp"

namespace sluice {
namespace {

using detail::throw_errno;

/// O_NONBLOCK, or a named pipe would hang here until it has a writer, deaf to a stop.
detail::Descriptor open_to_read(const std::filesystem::path& path) {
  detail::Descriptor file(detail::is_standard_input(path)
                              ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                              : ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file.is_open()) throw_errno<InputError>("open", path);
  return file;
}

class FileReader final : public Reader {
 public:
  FileReader(std::filesystem::path path, std::uint64_t start)
      : path_(std::move(path)), start_(start), file_(open_to_read(path_)) {}

  std::uint64_t size() const {
    struct stat status{};
    if (::fstat(file_.number(), &status) != 0) throw_errno<InputError>("read", path_);
    if (!S_ISREG(status.st_mode)) {
      throw InputError(
          fmt::format("{} is not a regular file; name a file or a pipe", path_.string()));
    }
    return static_cast<std::uint64_t>(status.st_size);
  }

  void read(std::uint64_t offset, std::span<std::byte> into) override {
    for (offset += start_; !into.empty();) {
      const auto got =
          ::pread(file_.number(), into.data(), into.size(), static_cast<off_t>(offset));
      if (got < 0 && errno == EINTR) continue;
      if (got < 0) throw_errno<Error>("read", path_);
      if (got == 0) {
        throw InputError(
            fmt::format("{} shrank to {} bytes while it was read; run again once it "
                        "has stopped changing",
                        path_.string(), size()));
      }
      offset += static_cast<std::uint64_t>(got);
      into = into.subspan(static_cast<std::size_t>(got));
    }
  }

 private:
  std::filesystem::path path_;
  std::uint64_t start_;
  detail::Descriptor file_;
};

Source read_regular_file(const std::filesystem::path& path, std::uint64_t offset,
                         std::optional<std::uint64_t> bytes) {
  const std::uint64_t size = FileReader(path, 0).size();
  if (offset > size || bytes.value_or(0) > size - offset) {
    throw InputError(
        fmt::format("{} is cut off: it ends at byte {}, but {} bytes should follow byte {}; copy "
                    "or write it again",
                    path.string(), size, bytes.value_or(0), offset));
  }
  Source source{.name = path.string(), .bytes = bytes.value_or(size - offset), .open = [=] {
                  return std::make_unique<FileReader>(path, offset);
                }};
  if (bytes) return source;
  source.growth = [=](std::uint64_t length) -> std::uint64_t {
    // Another length means that the caller has cut this source short, or decodes the file.
    if (length != size - offset) return 0;
    // A file that has gone or shrunk is reported by the run that reads it.
    std::error_code failed;
    const std::uint64_t now = std::filesystem::file_size(path, failed);
    return failed ? 0 : std::max(now, size) - size;
  };
  return source;
}

Source read_any(const std::filesystem::path& path, std::uint64_t offset,
                std::optional<std::uint64_t> bytes) {
  detail::Descriptor file = open_to_read(path);
  struct stat status{};
  if (::fstat(file.number(), &status) != 0) throw_errno<InputError>("read", path);
  const bool is_standard = detail::is_standard_input(path);
  const std::string name = is_standard && path == "-" ? "standard input" : path.string();
  Source source;
  if (S_ISFIFO(status.st_mode) || (is_standard && !S_ISREG(status.st_mode))) {
    source = detail::read_pipe(std::move(file), name, offset);
    source.bytes = bytes.value_or(Source::unknown);
  } else {
    // A shell may have read the start of the file that it hands on.
    const off_t start = is_standard && path == "-" ? ::lseek(file.number(), 0, SEEK_CUR) : 0;
    source = read_regular_file(path, offset + static_cast<std::uint64_t>(start), bytes);
    source.name = name;
  }
  return source;
}

}  // namespace

Source read_file(const std::filesystem::path& path, std::uint64_t offset,
                 std::optional<std::uint64_t> bytes) {
  Source source = read_any(path, offset, bytes);
  return bytes ? source : make_seekable(std::move(source));
}

Source read_in_order(const std::filesystem::path& path) { return read_any(path, 0, {}); }

}  // namespace sluice
