#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

namespace sluice::detail {

/// Threads that share the parts of jobs, oldest job first. They start when first needed, and sleep
/// when there is nothing to do.
class Workers {
 public:
  class Job {
   public:
    explicit Job(std::uint32_t parts) : parts_(parts), left_(parts) {}
    virtual ~Job() = default;

   private:
    friend class Workers;

    virtual void run(std::uint32_t part) noexcept = 0;
    /// Called once, after all parts.
    virtual void finish() noexcept = 0;

    const std::uint32_t parts_;
    std::atomic<std::uint32_t> next_ = 0;
    std::atomic<std::uint32_t> left_;
  };

  /// With `spin`, a worker looks for more work for a moment before it sleeps. That needs a core for
  /// each worker.
  Workers(std::uint32_t size, bool spin, std::optional<int> numa_node = {})
      : size_(size), spin_(spin), numa_node_(numa_node) {}
  ~Workers();

  std::uint32_t size() const { return size_; }
  void push(std::shared_ptr<Job> job);

 private:
  struct Claim {
    std::shared_ptr<Job> job;
    std::uint32_t part = 0;
  };

  std::unique_lock<std::mutex> acquire();
  void recruit();
  /// Waits for a part; returns none when the workers are to stop.
  Claim claim();
  void work();

  const std::uint32_t size_;
  const bool spin_;
  const std::optional<int> numa_node_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::shared_ptr<Job>> jobs_;
  std::atomic<bool> has_jobs_ = false;
  std::uint32_t spinning_ = 0;
  std::uint32_t sleeping_ = 0;
  /// Sleepers that have been woken but have not run yet.
  std::uint32_t waking_ = 0;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace sluice::detail
