// What the tracer and the readers of its logs agree on.
#pragma once

#include <cstdint>

namespace sluice::capture {

/// The environment variable that names the folder in which each process writes its log.
inline constexpr const char* folder_variable = "SLUICE_CAPTURE_FOLDER";

/// A process's log takes no more calls than this. Later ones are only counted.
inline constexpr std::uint64_t most_calls = 250'000;
/// The log also stops taking calls at half of this size. The rest is for the times on the device.
inline constexpr std::uint64_t most_log_bytes = std::uint64_t{160} << 20;

/// How a log names the two streams that nobody creates. These are CUDA's own values for them.
inline constexpr std::uint64_t legacy_stream = 1;
inline constexpr std::uint64_t per_thread_stream = 2;

}  // namespace sluice::capture
