#pragma once

#include <cstdint>
#include <functional>
#include <source_location>
#include <string>

#include <sluice/device/access.hpp>
#include <sluice/device/device.hpp>

namespace sluice {

struct RecordingOptions {
  /// Later operations are only counted, so that an endless run's trace is bounded.
  Count most_operations = 200'000;
  /// Gets each operation just before it is recorded, on the thread that issues it, and may change
  /// it: to name the caller's own line as its `site`, say. The operation has no accesses yet.
  /// It may call `host_access`, whose operation then comes first, and it must not throw.
  std::function<void(Operation&)> amend{};
};

/// Records what is issued to a device, and to those opened with it, while it lives. On `cuda` the
/// trace has measured times; on `cpu` it has none until it is simulated. Issue from one thread at
/// a time meanwhile, and neither start nor finish it during a run.
class Recording {
 public:
  /// Throws `InputError` if the device is being recorded already.
  explicit Recording(const Device& device, RecordingOptions options = {});
  ~Recording();
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  /// Ends the recording, after waiting for the work in it. Throws `InputError` the second time.
  Trace finish();

 private:
  Device device_;
  bool finished_ = false;
};

/// Tells the race checker that the host touches this memory now. Does nothing unless the device is
/// being recorded.
void host_access(const Device& device, std::string name, const Accesses& accesses,
                 std::source_location where = std::source_location::current());

}  // namespace sluice
