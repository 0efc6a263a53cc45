#pragma once

// What the grader and the lessons see of the stand-in. A student sees include/cuda_runtime.h.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include <sluice/device/device.hpp>

namespace course::stand_in {

/// The names in a trace of a call that went into a graph, and of the two calls that serve a
/// request.
constexpr const char* captured_call_name = "a captured call";
constexpr const char* arrival_name = "next_request";
constexpr const char* reply_name = "reply";

struct Options {
  unsigned gpus = 1;
  /// As for `sluice::DeviceOptions`.
  std::optional<std::uint64_t> shuffle{};
  /// Told of each call that fails, from inside that call.
  std::function<void(const std::string& call, const std::string& problem)> on_failure{};
};

/// Sets up the process's stand-in, before its first call. Returns the first GPU.
sluice::Device open(Options options);

}  // namespace course::stand_in
