// A file through the command, beside a plain copy of it. This process stays small and never opens a
// GPU, since a child's peak resident memory starts from its parent's.

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <functional>

#include <sluice/error.hpp>
#include <sluice/measure/timing.hpp>

#include "jobs.hpp"

using namespace sluice;
namespace fs = std::filesystem;

namespace jobs {
namespace {

constexpr int rounds = 3;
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

bool is_scaled(const Scrap& file, std::uint64_t pieces) {
  return for_pieces(pieces, [&](std::uint64_t index, float* values) {
    if (!file.read(index, values)) return false;
    for (std::uint64_t i = 0; i < piece_values; ++i) {
      if (values[i] != 2 * value_at(index * piece_values + i) + 1) return false;
    }
    return true;
  });
}

bool measure(const fs::path& folder, std::uint64_t pieces) {
  const Scrap in(folder / "bench-jobs-in.raw");
  const bool written = for_pieces(pieces, [&](std::uint64_t index, float* values) {
    for (std::uint64_t i = 0; i < piece_values; ++i) values[i] = value_at(index * piece_values + i);
    return in.write(index, values);
  });
  if (!written) throw Error("cannot fill " + in.path().string());
  const Scrap tiny(folder / "bench-jobs-tiny.raw");
  const std::vector<float> first(piece_values);
  bool right = tiny.write(0, first.data());
  std::uint64_t resident = 0;

  // Each makes a new file: ext4 starts a flush when one replaces another.
  const auto command = [&](Scrap& out) {
    fs::remove(out.path());
    const double ms = wall_ms([&] { resident = run_scale(in.path(), out.path()); });
    out.reopen();
    right = right && fs::file_size(out.path()) == pieces * piece && is_scaled(out, pieces);
    return ms;
  };
  const auto start = [&](Scrap& out) {
    fs::remove(out.path());
    return wall_ms([&] { run_scale(tiny.path(), out.path()); });
  };
  const auto copy = [&](Scrap& out) {
    const auto move = [&](std::uint64_t i, float* values) {
      return in.read(i, values) && out.write(i, values);
    };
    return wall_ms([&] { right = for_pieces(pieces, move) && right; });
  };
  const auto write = [&](Scrap& out) {
    return wall_ms([&] {
      for (std::uint64_t i = 0; i < pieces; ++i) right = out.write(i, first.data()) && right;
    });
  };
  struct Row {
    const char* name;
    std::function<double(Scrap&)> time;
    std::vector<double> ms{};
  };
  Row rows[]{{"sluice run scale", command},
             {"the same on 2 MiB: its start", start},
             {"read and write, all cores", copy},
             {"write alone, one core", write}};
  // The first round only warms up. In a virtual machine, memory is slow when it is first used.
  for (int round = 0; round <= rounds; ++round) {
    for (Row& row : rows) {
      Scrap out(folder / "bench-jobs-out.raw");
      const double ms = row.time(out);
      if (round != 0) row.ms.push_back(ms);
    }
  }
  const std::string size = format_size(pieces * piece);
  for (Row& row : rows) {
    std::ranges::sort(row.ms);
    std::printf("%9s  %-30s %7.2f s (%.2f to %.2f)\n", size.c_str(), row.name,
                row.ms[rounds / 2] / 1e3, row.ms.front() / 1e3, row.ms.back() / 1e3);
  }
  std::printf("%9s  peak resident %s, %s\n", size.c_str(), format_size(resident).c_str(),
              right ? "right" : "WRONG");
  return right;
}

}  // namespace

bool scale_files(const fs::path& folder, std::uint64_t bytes) {
  std::printf(
      "Medians of %d rounds in turn, through the page cache, with both budgets at 256 MiB.\n",
      rounds);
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
