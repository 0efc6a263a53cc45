#pragma once

#include <functional>

namespace sluice::detail {

/// While it lives, `repair` is called in the child of each `fork`, before `fork` returns there. The
/// child has only the thread that forked, so `repair` may take no lock.
class AfterFork {
 public:
  explicit AfterFork(std::function<void()> repair);
  AfterFork(const AfterFork&) = delete;
  AfterFork& operator=(const AfterFork&) = delete;
  ~AfterFork();

 private:
  std::function<void()> repair_;
};

}  // namespace sluice::detail
