#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <optional>
#include <stop_token>
#include <vector>

#include "graph/task.hpp"

namespace sluice::detail {

/// How other threads reach the issuer: with tasks that have ended, a failure, or a stop.
class Inbox {
 public:
  /// For a new run. No other thread may be using it.
  void open(std::stop_source stop);

  void post(TaskId ended);
  /// Keeps the first error, and stops the run.
  void fail(std::exception_ptr error);
  bool stopped() const { return stop_.stop_requested(); }
  const std::stop_token& token() const { return token_; }
  /// The first error, or `Cancelled` if the stop came first.
  [[noreturn]] void rethrow();

  bool has_mail() const { return has_mail_.load(std::memory_order_relaxed); }
  std::vector<TaskId> take();
  /// Sleeps until there is mail or `token` stops, and no longer than `most`.
  void wait(const std::stop_token& token, std::chrono::nanoseconds most);

 private:
  std::stop_source stop_{std::nostopstate};
  std::stop_token token_;
  std::mutex mutex_;
  std::condition_variable_any arrived_;
  std::vector<TaskId> ended_;
  std::atomic<bool> has_mail_ = false;
  std::exception_ptr error_;
};

}  // namespace sluice::detail
