#include <sluice/graph/files.hpp>

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <system_error>
#include <utility>

#include <sluice/error.hpp>
#include <sluice/graph/stop.hpp>

namespace sluice {
namespace {

namespace fs = std::filesystem;

template <class E>
[[noreturn]] void fail(std::string_view action, const fs::path& path) {
  const std::string cause = std::generic_category().message(errno);
  throw E(fmt::format("cannot {} {}: {}", action, path.string(), cause));
}

struct Descriptor {
  int number = -1;

  Descriptor() = default;
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number >= 0) ::close(number);
  }
};

class FileReader final : public Reader {
 public:
  FileReader(fs::path path, std::uint64_t start) : path_(std::move(path)), start_(start) {
    // O_NONBLOCK, or a pipe with no writer would hang here before it can be refused.
    file_.number = ::open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file_.number < 0) fail<InputError>("open", path_);
  }

  std::uint64_t size() const {
    struct stat status{};
    if (::fstat(file_.number, &status) != 0) fail<InputError>("read", path_);
    if (!S_ISREG(status.st_mode)) {
      throw InputError(fmt::format("{} is not a regular file; name a file, not a folder or a pipe",
                                   path_.string()));
    }
    return static_cast<std::uint64_t>(status.st_size);
  }

  void read(std::uint64_t offset, std::span<std::byte> into) override {
    for (offset += start_; !into.empty();) {
      const auto got = ::pread(file_.number, into.data(), into.size(), static_cast<off_t>(offset));
      if (got < 0 && errno == EINTR) continue;
      if (got < 0) fail<Error>("read", path_);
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
  fs::path path_;
  std::uint64_t start_;
  Descriptor file_;
};

fs::path folder_of(const fs::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

/// What `Sink::join` was told.
struct Joint {
  std::uint64_t key;
  bool owner;
};

class FileWriter final : public Writer {
 public:
  FileWriter(const fs::path& path, bool regular, std::optional<Joint> joint)
      : path_(path), regular_(regular), follows_(joint && !joint->owner) {
    if (regular) {
      // Through a symbolic link, the link's target is replaced and the link stays.
      target_ = fs::weakly_canonical(path);
      beside_ = folder_of(target_) /
                fmt::format(".sluice-{:08x}.part", joint ? joint->key : std::random_device{}());
    }
    if (!regular) {
      if (!open_pipe()) return;
    } else if (follows_) {
      file_.number = ::open(beside_.c_str(), O_WRONLY | O_CLOEXEC);
      if (file_.number < 0 && errno == ENOENT) {
        throw InputError(
            fmt::format("{} is in a folder that rank 0 does not share; write to a file system that "
                        "all ranks see",
                        path.string()));
      }
      named_ = true;
    } else {
      // A file with no name vanishes even if the process is killed. Not every file system has them.
      if (!joint && ::access("/proc/self/fd", X_OK) == 0) {
        file_.number = ::open(folder_of(target_).c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
      }
      if (file_.number < 0) {
        file_.number = ::open(beside_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
        named_ = true;
      }
    }
    if (file_.number < 0) fail<InputError>("write", path_);
  }

  ~FileWriter() override {
    if (named_) ::unlink(beside_.c_str());
  }

  void write(std::uint64_t offset, std::span<const std::byte> from) override {
    while (!from.empty()) {
      if (!regular_) wait_for_pipe();
      const auto put =
          regular_ ? ::pwrite(file_.number, from.data(), from.size(), static_cast<off_t>(offset))
                   : ::write(file_.number, from.data(), from.size());
      if (put < 0 && (errno == EINTR || errno == EAGAIN)) continue;
      if (put < 0) fail<Error>("write", path_);
      offset += static_cast<std::uint64_t>(put);
      from = from.subspan(static_cast<std::size_t>(put));
    }
  }

  void finish(std::uint64_t /*bytes*/) override {
    if (!regular_) {
      // If nothing was written, the pipe may not be open yet. Wait for a reader and open it, so
      // that the reader sees the end of the file.
      if (file_.number < 0) wait_for_pipe();
      return;
    }
    struct stat old{};
    if (::stat(target_.c_str(), &old) == 0) ::fchmod(file_.number, old.st_mode & 0777U);
    const auto self = fmt::format("/proc/self/fd/{}", file_.number);
    if (!named_ &&
        ::linkat(AT_FDCWD, self.c_str(), AT_FDCWD, beside_.c_str(), AT_SYMLINK_FOLLOW) != 0) {
      fail<Error>("write", path_);
    }
    named_ = true;
    // A network file system may report a full disk only at close.
    if (::close(std::exchange(file_.number, -1)) != 0) fail<Error>("write", path_);
    if (!follows_ && ::rename(beside_.c_str(), target_.c_str()) != 0) fail<Error>("replace", path_);
    named_ = false;
  }

 private:
  /// False while a named pipe has no reader.
  bool open_pipe() {
    file_.number = ::open(path_.c_str(), O_WRONLY | O_CLOEXEC | O_NONBLOCK);
    if (file_.number < 0 && (errno != ENXIO || !fs::is_fifo(path_)))
      fail<InputError>("write", path_);
    return file_.number >= 0;
  }

  /// Waits until the pipe can be written. It polls, since a blocking call would keep a cancelled
  /// run waiting for the pipe's reader.
  void wait_for_pipe() {
    constexpr int patience_ms = 50;
    while (!task_stop_token().stop_requested()) {
      if (file_.number < 0) open_pipe();
      pollfd pipe{file_.number, POLLOUT, 0};
      if (::poll(&pipe, 1, patience_ms) > 0) return;
    }
    throw Cancelled();
  }

  fs::path path_;
  fs::path target_;
  fs::path beside_;
  bool regular_;
  bool follows_;
  bool named_ = false;
  Descriptor file_;
};

}  // namespace

Source read_file(const fs::path& path, std::uint64_t offset, std::optional<std::uint64_t> bytes) {
  const std::uint64_t size = FileReader(path, 0).size();
  if (offset > size || bytes.value_or(0) > size - offset) {
    throw InputError(
        fmt::format("{} is cut off: it ends at byte {}, but {} bytes should follow byte {}; copy "
                    "or write it again",
                    path.string(), size, bytes.value_or(0), offset));
  }
  return {.name = path.string(), .bytes = bytes.value_or(size - offset), .open = [=] {
            return std::make_unique<FileReader>(path, offset);
          }};
}

Sink write_file(const fs::path& path) {
  std::error_code ignored;
  const auto status = fs::status(path, ignored);
  if (fs::is_directory(status) || !path.has_filename()) {
    throw InputError(
        fmt::format("cannot write \"{}\": it is a folder; name a file", path.string()));
  }
  const bool exists = fs::exists(status);
  if (::access((exists ? path : folder_of(path)).c_str(), W_OK) != 0)
    fail<InputError>("write", path);
  const bool regular = !exists || fs::is_regular_file(status);
  const auto next = std::make_shared<std::optional<Joint>>();
  const auto open = [=] {
    return std::make_unique<FileWriter>(path, regular,
                                        *next ? std::exchange(*next, {}) : std::nullopt);
  };
  return {.name = path.string(),
          .open = open,
          .seekable = regular,
          .join = [next](std::uint64_t key, bool owner) { *next = {key, owner}; }};
}

}  // namespace sluice
