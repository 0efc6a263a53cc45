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

#include "device/sharing_scope.hpp"
#include "graph/after_fork.hpp"

namespace sluice::detail {

/// Threads that share the parts of jobs, oldest job first. They start when first needed, and sleep
/// when there is nothing to do. The child of a `fork` starts its own.
class Workers {
 public:
  /// Stands for the run that a job belongs to. It is only ever compared.
  using Owner = const void*;

  class Job {
   public:
    Job(Owner owner, std::uint32_t parts) : owner_(owner), parts_(parts), left_(parts) {}
    virtual ~Job() = default;

   private:
    friend class Workers;

    virtual void run(std::uint32_t part) noexcept = 0;
    /// Called once, after all parts.
    virtual void finish() noexcept = 0;

    /// Runs that part, and then each further one that no other thread has claimed.
    void run_from(std::uint32_t part);

    const Owner owner_;
    const std::uint32_t parts_;
    /// Whether the worker that has done it may spin while it waits for the next.
    const bool allows_spinning_ = SharingScope::is_alone();
    std::atomic<std::uint32_t> next_ = 0;
    std::atomic<std::uint32_t> left_;
  };

  /// With `spin`, a worker looks for more work for a moment before it sleeps. That needs a core for
  /// each worker.
  Workers(std::uint32_t size, bool spin, std::optional<int> numa_node = {});
  ~Workers();

  std::uint32_t size() const { return size_; }
  void push(std::shared_ptr<Job> job);

  /// If every worker is busy for other owners, runs this owner's oldest job on the calling thread,
  /// and says whether it did. Those workers may all be waiting for this owner: a host stage can run
  /// a job of its own.
  bool stand_in(Owner owner);

 private:
  struct Claim {
    std::shared_ptr<Job> job;
    std::uint32_t part = 0;
  };

  /// All that the threads share, guarded by its mutex.
  struct Crew {
    std::mutex mutex;
    std::condition_variable wake;
    std::deque<std::shared_ptr<Job>> jobs;
    /// May be read without the mutex.
    std::atomic<bool> has_jobs = false;
    std::uint32_t spinning = 0;
    std::uint32_t sleeping = 0;
    /// Sleepers that have been woken but have not run yet.
    std::uint32_t waking = 0;
    /// For each busy worker, the owner of its job.
    std::vector<Owner> serving;
    bool stopping = false;
    std::vector<std::thread> threads;
  };

  std::unique_lock<std::mutex> acquire();
  void recruit();
  /// Waits for a part; returns none when the workers are to stop. `served` is the owner of the job
  /// that this worker has just left, if there was one.
  Claim claim(Owner served, bool spin);
  void work();

  const std::uint32_t size_;
  const bool spin_;
  const std::optional<int> numa_node_;
  Crew crew_;
  AfterFork after_fork_;
};

}  // namespace sluice::detail
