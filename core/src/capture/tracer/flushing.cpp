// CUPTI keeps the times of work in buffers of its own, which are lost unless they are flushed.

#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <thread>
#include <utility>

#include "capture/tracer/tracer.hpp"

namespace sluice::tracer {
namespace {

/// A process that calls `_exit` or is killed loses the times of about this much work.
constexpr long flush_period_ns = 20'000'000;
constexpr timespec millisecond{0, 1'000'000};
constexpr int longest_last_flush_ms = 2000;

/// A child that `fork` made shares the log, but has neither CUDA nor the flusher.
pid_t traced_process = 0;
sem_t last_flush_wanted;
std::atomic<bool> last_flush_done = false;

/// Whether the last flush was asked for within a period.
bool wait_a_period() {
  timespec deadline{};
  ::clock_gettime(CLOCK_REALTIME, &deadline);
  deadline.tv_nsec += flush_period_ns;
  deadline.tv_sec += deadline.tv_nsec / 1'000'000'000;
  deadline.tv_nsec %= 1'000'000'000;
  return ::sem_timedwait(&last_flush_wanted, &deadline) == 0;
}

void run_flusher(const Log& log) {
  for (bool tracing = true; !wait_a_period();) {
    if (log.is_full() && std::exchange(tracing, false)) stop_tracing_activities();
    cuptiActivityFlushAll(0);
  }
  flush();
  last_flush_done = true;
}

/// This may run in a signal handler, where CUPTI must not be called, so the flusher does the work.
/// The thread that was stopped may hold a lock that the flusher needs, so the wait has an end.
void end_flushing() {
  if (::getpid() != traced_process) return;
  ::sem_post(&last_flush_wanted);
  for (int ms = 0; ms < longest_last_flush_ms && !last_flush_done; ++ms)
    ::nanosleep(&millisecond, nullptr);
}

/// Only a signal that would end the process gets a handler, which then lets it do so.
void flush_before(int signal) {
  struct sigaction action{};
  ::sigaction(signal, nullptr, &action);
  if (action.sa_handler != SIG_DFL) return;
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_ONSTACK);
  action.sa_handler = [](int number) {
    end_flushing();
    std::raise(number);
  };
  ::sigaction(signal, &action, nullptr);
}

}  // namespace

void flush() { cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED); }

void keep_flushing(const Log& log) {
  traced_process = ::getpid();
  ::sem_init(&last_flush_wanted, 0, 0);

  // The flusher inherits a mask of all signals, so that the program's own threads get them.
  sigset_t all, before;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread(run_flusher, std::cref(log)).detach();
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);

  std::atexit(end_flushing);
  for (const int signal : {SIGHUP, SIGINT, SIGTERM, SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGILL})
    flush_before(signal);
}

}  // namespace sluice::tracer
