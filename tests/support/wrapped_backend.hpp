#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <string_view>
#include <vector>

#include <sluice/device/device.hpp>

namespace sluice::test {

/// A call that is about to reach the backend.
struct Call {
  /// "allocate", "pin", "create stream", "create event", "copy", "copy batch", "launch", "record",
  /// "wait", "make graph", "done" or "synchronize".
  std::string_view name;
  /// Of an allocation.
  Memory memory = Memory::pageable;
  std::uint64_t bytes = 0;
};

/// Devices whose calls go to `before` first. It may throw in their place, or return false to drop a
/// copy, launch, record or wait. A stream or event that is never destroyed fails the test.
/// Together they have no more than `capacity` bytes of device memory.
std::vector<Device> open_wrapped(
    const DeviceOptions& options, std::function<bool(const Call&)> before,
    std::uint64_t capacity = std::numeric_limits<std::uint64_t>::max());

}  // namespace sluice::test
