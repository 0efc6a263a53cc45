#pragma once

#include <cstdint>
#include <utility>

namespace sluice::detail {

/// While it lives, the plans of this thread are among `plans` that run at once on one runtime, each
/// with an equal share of the budgets. Those keep all cores busy, so none of them may spin.
class SharingScope {
 public:
  explicit SharingScope(std::uint32_t plans) : before_(std::exchange(current, plans)) {}
  SharingScope(const SharingScope&) = delete;
  SharingScope& operator=(const SharingScope&) = delete;
  ~SharingScope() { current = before_; }

  static std::uint32_t plans() { return current; }

 private:
  static inline thread_local std::uint32_t current = 1;

  std::uint32_t before_;
};

}  // namespace sluice::detail
