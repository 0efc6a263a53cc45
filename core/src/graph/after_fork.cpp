#include "graph/after_fork.hpp"

#include <pthread.h>

#include <mutex>
#include <set>
#include <utility>

namespace sluice::detail {
namespace {

struct ForkRepairs {
  /// Held across a fork, so that the child finds the set whole.
  std::mutex mutex;
  std::set<const std::function<void()>*> all;
};

ForkRepairs& fork_repairs() {
  // Never destroyed, since a Runtime in a static may outlive it at exit.
  static auto* const repairs = [] {
    auto* const made = new ForkRepairs;
    const auto in_child = [] {
      for (const auto* repair : fork_repairs().all) (*repair)();
      fork_repairs().mutex.unlock();
    };
    ::pthread_atfork([] { fork_repairs().mutex.lock(); }, [] { fork_repairs().mutex.unlock(); },
                     in_child);
    return made;
  }();
  return *repairs;
}

}  // namespace

AfterFork::AfterFork(std::function<void()> repair) : repair_(std::move(repair)) {
  const std::lock_guard lock(fork_repairs().mutex);
  fork_repairs().all.insert(&repair_);
}

AfterFork::~AfterFork() {
  const std::lock_guard lock(fork_repairs().mutex);
  fork_repairs().all.erase(&repair_);
}

}  // namespace sluice::detail
