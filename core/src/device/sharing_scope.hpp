#pragma once

#include <cstdint>
#include <utility>

namespace sluice::detail {

/// One of `count` threads that run plans at once on one runtime.
struct Sharer {
  std::uint32_t index = 0;
  std::uint32_t count = 1;
};

/// While it lives, this thread's plans have an equal share of the budgets, and streams of their
/// own. The sharers keep all cores busy, so none of their threads may spin.
class SharingScope {
 public:
  explicit SharingScope(Sharer sharer) : before_(std::exchange(current, sharer)) {}
  SharingScope(const SharingScope&) = delete;
  SharingScope& operator=(const SharingScope&) = delete;
  ~SharingScope() { current = before_; }

  static Sharer sharer() { return current; }
  static bool is_alone() { return current.count == 1; }

 private:
  static inline thread_local Sharer current{};

  Sharer before_;
};

}  // namespace sluice::detail
