#include "graph/files/stream_writer.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <climits>
#include <csignal>

#include <sluice/error.hpp>
#include <sluice/graph/stop.hpp>

namespace sluice::detail {
namespace {

constexpr int stream_flags = O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;

/// While it lives, a write by this thread to a closed pipe only fails. The signal's handler belongs
/// to the user's program, so the signal is held back on this thread, and then dropped.
class NoPipeSignal {
 public:
  NoPipeSignal() {
    ::sigemptyset(&pipe_signal_);
    ::sigaddset(&pipe_signal_, SIGPIPE);
    ::pthread_sigmask(SIG_BLOCK, &pipe_signal_, &before_);
  }
  NoPipeSignal(const NoPipeSignal&) = delete;
  NoPipeSignal& operator=(const NoPipeSignal&) = delete;

  ~NoPipeSignal() {
    const timespec no_wait{};
    if (::sigismember(&before_, SIGPIPE) == 0) ::sigtimedwait(&pipe_signal_, nullptr, &no_wait);
    ::pthread_sigmask(SIG_SETMASK, &before_, nullptr);
  }

 private:
  sigset_t pipe_signal_{};
  sigset_t before_{};
};

}  // namespace

StreamWriter::StreamWriter(Destination destination) : to_(std::move(destination)) {
  to_.descriptor ? share(*to_.descriptor) : open_by_name();
}

void StreamWriter::open_by_name() {
  file_ = Descriptor(::open(to_.path.c_str(), stream_flags));
  if (!file_.is_open() && (errno != ENXIO || !std::filesystem::is_fifo(to_.path)))
    throw_errno<InputError>("write", to_.name);
}

void StreamWriter::share(int descriptor) {
  file_ = Descriptor(::fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
  struct stat status{};
  if (::fstat(file_.number(), &status) != 0) throw_errno<Error>("write", to_.name);
  if (!S_ISFIFO(status.st_mode) && !S_ISSOCK(status.st_mode) && ::isatty(descriptor) == 0) return;
  // Other processes share the descriptor's flags, so it cannot be made non-blocking. A pipe can
  // mostly be opened a second time with flags of its own, which allows large writes.
  Descriptor own(S_ISFIFO(status.st_mode) ? ::open(file_.proc_name().c_str(), stream_flags) : -1);
  if (own.is_open()) {
    file_ = std::move(own);
  } else {
    most_at_once_ = PIPE_BUF;
  }
}

void StreamWriter::wait_for_room() {
  constexpr int patience_ms = 50;
  for (int wait_ms = 0;; wait_ms = patience_ms) {
    if (!file_.is_open()) open_by_name();
    pollfd room{file_.number(), POLLOUT, 0};
    if (::poll(&room, 1, wait_ms) > 0) return;
    if (task_stop_token().stop_requested()) throw Cancelled();
  }
}

void StreamWriter::write(std::uint64_t /*offset*/, std::span<const std::byte> from) {
  std::optional<NoPipeSignal> no_signal;
  if (!closed_pipe_raises_signal) no_signal.emplace();
  while (!from.empty()) {
    wait_for_room();
    const auto put = ::write(file_.number(), from.data(), std::min(from.size(), most_at_once_));
    if (put < 0 && (errno == EINTR || errno == EAGAIN)) continue;
    if (put < 0) throw_errno<Error>("write", to_.name);
    from = from.subspan(static_cast<std::size_t>(put));
  }
}

void StreamWriter::finish(std::uint64_t /*bytes*/) {
  // If nothing was written, a named pipe may not be open yet. Wait for a reader and open it, so
  // that the reader sees the end of the file.
  if (!file_.is_open()) wait_for_room();
}

}  // namespace sluice::detail
