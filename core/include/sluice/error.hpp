#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <utility>

namespace sluice {

class Error;

namespace detail {
/// Adds the place to the error and its message, unless it has one.
void locate(Error& error, const std::string& stage, std::optional<std::uint64_t> chunk);
}  // namespace detail

/// The base of all that Sluice throws. A message names the thing, the cause and the way out.
/// An exception of another type from your stage, source, sink or task arrives nested in one.
class Error : public std::exception {
 public:
  explicit Error(std::string message) : message_(std::move(message)) {}

  const char* what() const noexcept override { return message_.c_str(); }

  /// The stage, source, sink or task that failed; empty outside a run.
  const std::string& stage() const noexcept { return stage_; }
  /// Its chunk, where it had one.
  std::optional<std::uint64_t> chunk() const noexcept { return chunk_; }

 private:
  friend void detail::locate(Error&, const std::string&, std::optional<std::uint64_t>);

  std::string message_;
  std::string stage_;
  std::optional<std::uint64_t> chunk_;
};

/// The caller's mistake: a bad argument, file, pipeline or schedule.
class InputError : public Error {
 public:
  using Error::Error;
};

/// The device is missing, or one of its calls failed.
class DeviceError : public Error {
 public:
  using Error::Error;
};

/// Device, pinned or managed memory was refused.
class OutOfMemory : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

/// CUDA's error is sticky: this process cannot use the GPU again.
class DeviceLost : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

/// The run was cancelled before it ended.
class Cancelled : public Error {
 public:
  Cancelled() : Error("the run was cancelled") {}
};

}  // namespace sluice
