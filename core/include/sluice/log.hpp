#pragma once

namespace sluice {

enum class LogLevel { debug, info, warning, off };

/// Sets how much goes to standard error. The default is `warning`, or what the environment
/// variable SLUICE_LOG names.
void set_log_level(LogLevel level);

}  // namespace sluice
