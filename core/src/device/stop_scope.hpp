#pragma once

#include <stop_token>

namespace sluice::detail {

/// While it lives, `task_stop_token` gives this token on this thread.
class StopScope {
 public:
  explicit StopScope(std::stop_token token);
  StopScope(const StopScope&) = delete;
  StopScope& operator=(const StopScope&) = delete;
  ~StopScope();

 private:
  std::stop_token before_;
};

}  // namespace sluice::detail
