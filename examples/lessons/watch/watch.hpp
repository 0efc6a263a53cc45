#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <sluice/device/recording.hpp>

#include "watch/access_log.hpp"
#include "watch/sites.hpp"
#include "watch/turns.hpp"

namespace course {

/// The names of the operations that a `Watch` adds to a trace.
constexpr const char* host_code_name = "your code";
constexpr const char* thread_wait_name = "a wait for another thread";

/// Whether the byte at `address` is in one of the arrays.
bool lies_in(const std::vector<sluice::TracedBuffer>& arrays, std::uint64_t address);

struct WatchOptions {
  /// The job's arrays, under the names that reports are to use.
  std::vector<sluice::TracedBuffer> arrays{};
  /// Called if the host's own code touches device memory.
  std::function<void()> on_device_access{};
  /// See `Turns`.
  std::chrono::milliseconds patience{500};
};

/// A `Recording` of code that knows nothing of Sluice. It adds what a recording cannot see: the
/// thread and the line that made each call, the waits of threads for each other, and what the code
/// itself reads and writes. One may exist at a time.
class Watch {
 public:
  using Amendment = std::function<void(sluice::Operation&)>;

  /// Marks one call of the watched code, which may make several operations. An operation outside
  /// any `Call` is a call by itself.
  class Call {
   public:
    /// Waits for the thread's turn.
    Call();
    ~Call();
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;

    /// Stands for the call's line, in an operation's site or a buffer's name, until `name_sites`.
    const std::string& mark() const { return mark_; }

    /// Gets each operation of the call.
    Amendment amend{};

   private:
    std::string mark_;
    Call* outer_;
  };

  Watch(const sluice::Device& device, WatchOptions options);
  ~Watch();
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;

  /// The watched code is about to touch memory. Does nothing unless there is a `Watch`.
  static void note_access(const void* instruction, sluice::Access access);

  /// The trace has an issuer's lane for each thread.
  sluice::Trace finish();
  /// Puts lines in place of the marks in that trace. It takes a tenth of a second.
  void name_sites(sluice::Trace& trace, const Source& source) const;

 private:
  struct Thread {
    std::uint32_t number;
    AccessLog log;
    bool has_called = false;
  };

  Thread& thread(pid_t id);
  bool is_watched(const void* data) const;
  std::string mark_of(const Stack& stack);
  std::string begin_call();
  void catch_up(const Turns::Turn& turn);
  void record_accesses(const Thread& thread, const std::vector<AccessLog::Entry>& entries);
  void record_wait(const Thread& waiting, const Thread& awaited);
  void record(const Thread& thread, sluice::Operation operation, const sluice::Accesses& accesses);
  void stamp(sluice::Operation& operation);

  sluice::Device device_;
  WatchOptions options_;
  Turns turns_;
  std::recursive_mutex mutex_;
  std::map<pid_t, std::unique_ptr<Thread>> threads_;
  /// The thread that had the last turn.
  pid_t previous_;
  std::map<Stack, std::size_t> marks_;
  sluice::Recording recording_;
};

}  // namespace course
