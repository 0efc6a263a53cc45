#pragma once

#include <sys/types.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <set>

namespace course {

/// Makes the threads of a process take turns at their calls, so that a grade does not depend on how
/// the system happens to schedule them.
///
/// A turn begins only when every thread has *settled*: it waits for a turn, sleeps, or has ended.
/// It then goes round the waiting threads in the order in which they were made. Sleep is read from
/// /proc, which covers a join, a mutex, a future and all their kin alike.
class Turns {
 public:
  struct Turn {
    /// The threads that wait for a turn, and the one that got this one.
    std::set<pid_t> calling{};
    /// Those of them that have slept since their last turn, or have had none.
    std::set<pid_t> woken{};
    std::set<pid_t> asleep{};
  };

  /// A thread that spins never settles, so after `patience` the others go on without it.
  explicit Turns(std::chrono::milliseconds patience);

  /// Waits for the calling thread's turn, which lasts until that thread settles again.
  Turn take();

 private:
  using Clock = std::chrono::steady_clock;

  /// The threads that sleep. Unset while one has not settled.
  std::optional<std::set<pid_t>> sleepers();
  void give_next_turn();

  const std::chrono::milliseconds patience_;
  /// Threads that are on their way into `take`. One that waits for `mutex_` only seems asleep.
  std::atomic<int> arriving_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::set<pid_t> waiting_;
  std::set<pid_t> spinning_;
  /// Those that have not slept since their last turn.
  std::set<pid_t> awake_;
  pid_t last_;
  Clock::time_point since_ = Clock::now();
  /// A turn that `last_` has been given and has not yet taken.
  std::optional<Turn> given_;
};

}  // namespace course
