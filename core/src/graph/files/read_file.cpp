#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <utility>

#include <sluice/error.hpp>
#include <sluice/graph/files.hpp>

#include "graph/files/descriptor.hpp"

namespace sluice {
namespace {

using detail::throw_errno;

class FileReader final : public Reader {
 public:
  FileReader(std::filesystem::path path, std::uint64_t start)
      : path_(std::move(path)),
        start_(start),
        // O_NONBLOCK, or a pipe with no writer would hang here before it can be refused.
        file_(::open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (!file_.is_open()) throw_errno<InputError>("open", path_);
  }

  std::uint64_t size() const {
    struct stat status{};
    if (::fstat(file_.number(), &status) != 0) throw_errno<InputError>("read", path_);
    if (!S_ISREG(status.st_mode)) {
      throw InputError(fmt::format("{} is not a regular file; name a file, not a folder or a pipe",
                                   path_.string()));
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

}  // namespace

Source read_file(const std::filesystem::path& path, std::uint64_t offset,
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

}  // namespace sluice
