#include "graph/inbox.hpp"

#include <utility>

#include <sluice/error.hpp>

namespace sluice::detail {

void Inbox::open(std::stop_source stop) {
  stop_ = std::move(stop);
  token_ = stop_.get_token();
  error_ = nullptr;
}

void Inbox::post(TaskId ended) {
  // Notified under the lock: the issuer may destroy the inbox as soon as it has taken the last
  // task.
  const std::lock_guard lock(mutex_);
  ended_.push_back(ended);
  has_mail_.store(true, std::memory_order_relaxed);
  arrived_.notify_one();
}

void Inbox::fail(std::exception_ptr error) {
  {
    const std::lock_guard lock(mutex_);
    if (!error_ && !stopped()) error_ = std::move(error);
  }
  stop_.request_stop();
}

void Inbox::rethrow() {
  const std::lock_guard lock(mutex_);
  if (error_) std::rethrow_exception(error_);
  throw Cancelled();
}

std::vector<TaskId> Inbox::take() {
  if (!has_mail()) return {};
  const std::lock_guard lock(mutex_);
  has_mail_.store(false, std::memory_order_relaxed);
  return std::exchange(ended_, {});
}

void Inbox::wait(const std::stop_token& token, std::chrono::nanoseconds most) {
  std::unique_lock lock(mutex_);
  arrived_.wait_for(lock, token, most, [&] { return !ended_.empty(); });
}

}  // namespace sluice::detail
