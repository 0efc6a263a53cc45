// A file through the command, beside a plain copy of it. This process stays small and never opens a
// GPU, since a child's peak resident memory starts from its parent's.

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>

#include <sluice/error.hpp>
#include <sluice/measure/timing.hpp>

#include "jobs.hpp"

using namespace sluice;
namespace fs = std::filesystem;

namespace jobs {
namespace {

constexpr std::uint64_t piece = 2_MiB;
constexpr std::uint64_t piece_values = piece / sizeof(float);

/// A new file, which is removed again.
class Scrap {
 public:
  explicit Scrap(fs::path path) : path_(std::move(path)) {
    file_ = ::open(path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file_ < 0) throw InputError("cannot create " + path_.string());
  }
  Scrap(const Scrap&) = delete;
  ~Scrap() {
    ::close(file_);
    ::unlink(path_.c_str());
  }

  const fs::path& path() const { return path_; }
  /// After another file has taken its name.
  void reopen() { ::close(std::exchange(file_, ::open(path_.c_str(), O_RDONLY | O_CLOEXEC))); }
  bool read(std::uint64_t index, float* into) const {
    return ::pread(file_, into, piece, static_cast<off_t>(index * piece)) == ssize_t{piece};
  }
  bool write(std::uint64_t index, const float* from) const {
    return ::pwrite(file_, from, piece, static_cast<off_t>(index * piece)) == ssize_t{piece};
  }

 private:
  fs::path path_;
  int file_;
};

float value_at(std::uint64_t i) { return static_cast<float>(i % 1'000'003); }

/// The threads take the pieces in order, as a disk likes them.
template <class F>
bool for_pieces(std::uint64_t pieces, F f) {
  std::atomic<std::uint64_t> next = 0;
  return for_all(pieces, [&](std::uint64_t) {
    thread_local std::vector<float> values(piece_values);
    return f(next++, values.data());
  });
}

/// Returns its peak resident memory.
std::uint64_t run_scale(const fs::path& in, const fs::path& out) {
  const fs::path command = fs::read_symlink("/proc/self/exe").parent_path() / "sluice";
  std::vector<const char*> arguments{
      command.c_str(),   "run",    "scale", in.c_str(), "-o", out.c_str(),       "--dtype",
      "float32",         "--by",   "2",     "--plus",   "1",  "--device-memory", "256MiB",
      "--pinned-memory", "256MiB", nullptr};
  pid_t child = 0;
  int status = 0;
  rusage usage{};
  if (::posix_spawn(&child, command.c_str(), nullptr, nullptr,
                    const_cast<char* const*>(arguments.data()), environ) != 0 ||
      ::wait4(child, &status, 0, &usage) != child || status != 0) {
    throw Error(command.string() + " could not be started, or failed");
  }
  return static_cast<std::uint64_t>(usage.ru_maxrss) * 1024;
}

bool measure(const fs::path& folder, std::uint64_t pieces) {
  const Scrap in(folder / "bench-jobs-in.raw");
  const bool written = for_pieces(pieces, [&](std::uint64_t index, float* values) {
    for (std::uint64_t i = 0; i < piece_values; ++i) values[i] = value_at(index * piece_values + i);
    return in.write(index, values);
  });
  if (!written) throw Error("cannot fill " + in.path().string());
  const auto print = [&](const char* what, double ms, const std::string& rest) {
    std::printf("%9s  %-25s %7.2f s %6.2f GB/s  %s\n", format_size(pieces * piece).c_str(), what,
                ms / 1e3, static_cast<double>(pieces * piece) / ms / 1e6, rest.c_str());
  };

  bool right = false;
  {
    Scrap out(folder / "bench-jobs-out.raw");
    // Like the plain copy, it makes a new file: ext4 starts a flush when one replaces another.
    fs::remove(out.path());
    std::uint64_t resident = 0;
    const double ms = wall_ms([&] { resident = run_scale(in.path(), out.path()); });
    out.reopen();
    const auto is_scaled = [&](std::uint64_t index, float* values) {
      if (!out.read(index, values)) return false;
      for (std::uint64_t i = 0; i < piece_values; ++i) {
        if (values[i] != 2 * value_at(index * piece_values + i) + 1) return false;
      }
      return true;
    };
    right = fs::file_size(out.path()) == pieces * piece && for_pieces(pieces, is_scaled);
    print("sluice run scale", ms,
          "peak resident " + format_size(resident) + (right ? ", right" : ", WRONG"));
  }

  const Scrap copy(folder / "bench-jobs-copy.raw");
  bool copied = false;
  const double ms = wall_ms([&] {
    copied = for_pieces(pieces, [&](std::uint64_t index, float* values) {
      return in.read(index, values) && copy.write(index, values);
    });
  });
  print("read and write, all cores", ms, copied ? "" : "FAILED");
  return right && copied;
}

}  // namespace

bool scale_files(const fs::path& folder, std::uint64_t bytes) {
  std::printf(
      "Measured once each, through the page cache, with both budgets at 256 MiB. The command's\n"
      "time includes its start. A rate is the file's size over the time.\n");
  bool right = true;
  for (const std::uint64_t size : {bytes / 10, bytes}) {
    try {
      right = measure(folder, divide_up(size, piece)) && right;
    } catch (const Error& error) {
      std::printf("%9s  FAILED: %s\n", format_size(size).c_str(), error.what());
      right = false;
    }
  }
  return right;
}

}  // namespace jobs
