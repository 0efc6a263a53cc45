#pragma once

#include <functional>
#include <string>

namespace sluice::test {

/// Calls `work` in a forked child, and returns what that returned, or the message of what it threw.
/// The test fails if the child dies, or has not ended after a minute. `work` must not assert, since
/// nobody would hear of it.
std::string in_child(const std::function<std::string()>& work);

/// What is written to standard error while `work` runs.
std::string standard_error_of(const std::function<void()>& work);

}  // namespace sluice::test
