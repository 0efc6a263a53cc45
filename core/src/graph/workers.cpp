#include "graph/workers.hpp"

#include <chrono>
#include <system_error>

#include "graph/cores.hpp"

namespace sluice::detail {

Workers::~Workers() {
  {
    const auto lock = acquire();
    stopping_ = true;
  }
  wake_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

// The lock is held for nanoseconds, and sleeping on it would cost tens of microseconds.
std::unique_lock<std::mutex> Workers::acquire() {
  for (int turn = 0; spin_ && turn < 64; ++turn) {
    if (mutex_.try_lock()) return {mutex_, std::adopt_lock};
    relax();
  }
  return std::unique_lock(mutex_);
}

void Workers::push(std::shared_ptr<Job> job) {
  const auto lock = acquire();
  recruit();
  jobs_.push_back(std::move(job));
  has_jobs_.store(true, std::memory_order_relaxed);
}

// Wakes or starts at most one worker. Each worker that finds work left recruits more, so the issuer
// does not spend its time on waking them all.
void Workers::recruit() {
  if (spinning_ != 0 || stopping_) return;
  if (sleeping_ > waking_) {
    ++waking_;
    wake_.notify_one();
  } else if (threads_.size() < size_) {
    try {
      threads_.emplace_back([this] { work(); });
    } catch (const std::system_error&) {
      // Fewer workers will do, but not none.
      if (threads_.empty()) throw;
    }
  }
}

Workers::Claim Workers::claim() {
  using Clock = std::chrono::steady_clock;
  constexpr auto spin_time = std::chrono::microseconds(200);
  const auto spin_until = Clock::now() + spin_time;
  for (auto lock = acquire(); !stopping_;) {
    while (!jobs_.empty() && jobs_.front()->next_ >= jobs_.front()->parts_) jobs_.pop_front();
    has_jobs_.store(!jobs_.empty(), std::memory_order_relaxed);
    if (!jobs_.empty()) {
      Job& job = *jobs_.front();
      const std::uint32_t part = job.next_++;
      if (part >= job.parts_) continue;
      const std::size_t left = (job.parts_ - part - 1) + (jobs_.size() - 1);
      if (left > 0) recruit();
      if (left > 1) recruit();
      return {jobs_.front(), part};
    }
    if (spin_ && Clock::now() < spin_until) {
      ++spinning_;
      lock.unlock();
      while (!has_jobs_.load(std::memory_order_relaxed) && Clock::now() < spin_until) relax();
      lock = acquire();
      --spinning_;
    } else {
      ++sleeping_;
      wake_.wait(lock, [&] { return waking_ != 0 || stopping_; });
      --sleeping_;
      if (waking_ != 0) --waking_;
    }
  }
  return {};
}

void Workers::work() {
  if (numa_node_) move_to_node(*numa_node_);
  while (true) {
    auto [job, part] = claim();
    if (!job) return;
    for (; part < job->parts_; part = job->next_++) {
      job->run(part);
      if (--job->left_ == 0) job->finish();
    }
  }
}

}  // namespace sluice::detail
