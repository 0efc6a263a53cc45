#include "graph/files/pipe.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>

#include <algorithm>
#include <mutex>
#include <vector>

#include <sluice/error.hpp>
#include <sluice/graph/stop.hpp>
#include <sluice/units.hpp>

namespace sluice::detail {
namespace {

/// A format is recognised, and its header parsed, before a run reads it from its first byte again.
/// This holds the largest header that any format may have.
constexpr std::uint64_t remembered_bytes = 32_MiB;

class Pipe {
 public:
  Pipe(Descriptor file, std::string name) : file_(std::move(file)), name_(std::move(name)) {
    // The usual 64 KiB makes both ends wait for each other often. A refusal costs only speed.
    ::fcntl(file_.number(), F_SETPIPE_SZ, static_cast<int>(1_MiB));
  }

  const std::string& name() const { return name_; }

  std::uint64_t read_up_to(std::uint64_t offset, std::span<std::byte> into) {
    const std::lock_guard lock(mutex_);
    for (std::vector<std::byte> skipped; taken_ < offset;) {
      skipped.resize(std::min(offset - taken_, 1_MiB));
      if (take(skipped) == 0) return 0;
    }
    std::uint64_t got = 0;
    if (offset < start_.size()) {
      got = std::min(into.size(), start_.size() - offset);
      std::copy_n(&start_[offset], got, into.data());
    }
    if (got < into.size() && offset + got < taken_) {
      throw InputError(
          fmt::format("{} is a pipe, so it cannot be read from byte {} again; save it to a file",
                      name_, offset + got));
    }
    for (std::uint64_t more = 1; got < into.size() && more != 0; got += more)
      more = take(into.subspan(got));
    return got;
  }

 private:
  /// Waits for the next bytes, and returns how many came: none only at the end.
  std::uint64_t take(std::span<std::byte> into) {
    constexpr int patience_ms = 50;
    while (!ended_) {
      if (task_stop_token().stop_requested()) throw Cancelled();
      // A named pipe with no writer yet would read as empty, but `poll` waits for one.
      pollfd ready{file_.number(), POLLIN, 0};
      if (::poll(&ready, 1, patience_ms) <= 0) continue;
      const auto result = ::read(file_.number(), into.data(), into.size());
      if (result < 0 && (errno == EINTR || errno == EAGAIN)) continue;
      if (result < 0) throw_errno<InputError>("read", name_);
      const auto got = static_cast<std::uint64_t>(result);
      const auto kept = into.first(std::min(got, remembered_bytes - start_.size()));
      start_.insert(start_.end(), kept.begin(), kept.end());
      taken_ += got;
      ended_ = got == 0;
      return got;
    }
    return 0;
  }

  const Descriptor file_;
  const std::string name_;
  std::mutex mutex_;
  std::vector<std::byte> start_;
  std::uint64_t taken_ = 0;
  bool ended_ = false;
};

class PipeReader final : public OpenEndedReader {
 public:
  PipeReader(std::shared_ptr<Pipe> pipe, std::uint64_t start)
      : OpenEndedReader(pipe->name()), pipe_(std::move(pipe)), start_(start) {}

  std::uint64_t read_up_to(std::uint64_t offset, std::span<std::byte> into) override {
    return pipe_->read_up_to(start_ + offset, into);
  }

 private:
  std::shared_ptr<Pipe> pipe_;
  std::uint64_t start_;
};

}  // namespace

Source read_pipe(Descriptor pipe, std::string name, std::uint64_t offset) {
  const auto shared = std::make_shared<Pipe>(std::move(pipe), name);
  return {.name = std::move(name),
          .bytes = Source::unknown,
          .open = [=] { return std::make_unique<PipeReader>(shared, offset); },
          .seekable = false,
          .replayable = false};
}

}  // namespace sluice::detail
