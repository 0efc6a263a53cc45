#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <source_location>

#include <sluice/device/device.hpp>

struct CUevent_st;

namespace sluice {

/// The same type as `cudaEvent_t`.
using CudaEvent = CUevent_st*;

struct EventOptions {
  /// Needed for `elapsed_ms`. It makes each record a little slower.
  bool timed = false;
};

/// A point in a stream, once `Stream::record` has placed it. A call that fails throws
/// `DeviceError`.
class Event {
 public:
  explicit Event(const Device& device, EventOptions options = {});
  Event(Event&&) noexcept = default;
  Event& operator=(Event&&) noexcept = default;

  /// Whether the stream has passed it. True if it was never recorded.
  bool done(std::source_location where = std::source_location::current()) const;
  /// Waits until it is done.
  void synchronize(std::source_location where = std::source_location::current()) const;

  const Device& device() const { return device_; }
  /// On `cuda`, for CUDA's own calls. The `Event` still owns the handle.
  CudaEvent handle() const { return static_cast<CudaEvent>(handle_.get()); }

 private:
  friend class Stream;

  /// Its latest record in the current or last `Recording`, if there is one.
  std::optional<OperationId> operation() const;

  Device device_;
  std::shared_ptr<void> handle_;
  std::optional<OperationId> operation_;
  std::uint64_t recording_ = 0;
};

/// The measured time between two timed events that are done. The `cpu` backend has no times and
/// throws `InputError`; simulate a `Recording` there.
double elapsed_ms(const Event& start, const Event& stop);

}  // namespace sluice
