#include "graph/workers.hpp"

#include <algorithm>
#include <chrono>
#include <system_error>

#include "graph/cores.hpp"

namespace sluice::detail {

void Workers::Job::run_from(std::uint32_t part) {
  for (; part < parts_; part = next_++) {
    run(part);
    if (--left_ == 0) finish();
  }
}

// In the child of a fork the threads are gone, but the crew still counts them as holding its mutex
// or waiting on its condition. Even its destructor would wait for them, so it is overwritten.
Workers::Workers(std::uint32_t size, bool spin, std::optional<int> numa_node)
    : size_(size),
      spin_(spin),
      numa_node_(numa_node),
      after_fork_([this] { std::construct_at(&crew_); }) {}

Workers::~Workers() {
  {
    const auto lock = acquire();
    crew_.stopping = true;
  }
  crew_.wake.notify_all();
  for (std::thread& thread : crew_.threads) thread.join();
}

// The lock is held for nanoseconds, and sleeping on it would cost tens of microseconds.
std::unique_lock<std::mutex> Workers::acquire() {
  for (int turn = 0; spin_ && turn < 64; ++turn) {
    if (crew_.mutex.try_lock()) return {crew_.mutex, std::adopt_lock};
    relax();
  }
  return std::unique_lock(crew_.mutex);
}

void Workers::push(std::shared_ptr<Job> job) {
  const auto lock = acquire();
  recruit();
  crew_.jobs.push_back(std::move(job));
  crew_.has_jobs.store(true, std::memory_order_relaxed);
}

// Wakes or starts at most one worker. Each worker that finds work left recruits more, so the issuer
// does not spend its time on waking them all.
void Workers::recruit() {
  if (crew_.spinning != 0 || crew_.stopping) return;
  if (crew_.sleeping > crew_.waking) {
    ++crew_.waking;
    crew_.wake.notify_one();
  } else if (crew_.threads.size() < size_) {
    try {
      crew_.threads.emplace_back([this] { work(); });
    } catch (const std::system_error&) {
      // Fewer workers will do, but not none.
      if (crew_.threads.empty()) throw;
    }
  }
}

bool Workers::stand_in(Owner owner) {
  auto lock = acquire();
  if (crew_.serving.size() < crew_.threads.size() || std::ranges::count(crew_.serving, owner) != 0)
    return false;
  const auto oldest = std::ranges::find_if(crew_.jobs, [&](const auto& job) {
    return job->owner_ == owner && job->next_ < job->parts_;
  });
  if (oldest == crew_.jobs.end()) return false;
  const std::shared_ptr<Job> job = std::move(*oldest);
  crew_.jobs.erase(oldest);
  lock.unlock();
  job->run_from(job->next_++);
  return true;
}

Workers::Claim Workers::claim(Owner served, bool spin) {
  using Clock = std::chrono::steady_clock;
  constexpr auto spin_time = std::chrono::microseconds(200);
  const auto spin_until = Clock::now() + spin_time;
  auto lock = acquire();
  if (served != nullptr) crew_.serving.erase(std::ranges::find(crew_.serving, served));
  while (!crew_.stopping) {
    while (!crew_.jobs.empty() && crew_.jobs.front()->next_ >= crew_.jobs.front()->parts_)
      crew_.jobs.pop_front();
    crew_.has_jobs.store(!crew_.jobs.empty(), std::memory_order_relaxed);
    if (!crew_.jobs.empty()) {
      Job& job = *crew_.jobs.front();
      const std::uint32_t part = job.next_++;
      if (part >= job.parts_) continue;
      const std::size_t left = (job.parts_ - part - 1) + (crew_.jobs.size() - 1);
      if (left > 0) recruit();
      if (left > 1) recruit();
      crew_.serving.push_back(job.owner_);
      return {crew_.jobs.front(), part};
    }
    if (spin && Clock::now() < spin_until) {
      ++crew_.spinning;
      lock.unlock();
      while (!crew_.has_jobs.load(std::memory_order_relaxed) && Clock::now() < spin_until) relax();
      lock = acquire();
      --crew_.spinning;
    } else {
      ++crew_.sleeping;
      crew_.wake.wait(lock, [&] { return crew_.waking != 0 || crew_.stopping; });
      --crew_.sleeping;
      if (crew_.waking != 0) --crew_.waking;
    }
  }
  return {};
}

void Workers::work() {
  if (numa_node_) move_to_node(*numa_node_);
  bool spin = spin_;
  for (Owner served = nullptr;;) {
    const auto [job, part] = claim(served, spin);
    if (!job) return;
    spin = spin_ && job->allows_spinning_;
    served = job->owner_;
    job->run_from(part);
  }
}

}  // namespace sluice::detail
