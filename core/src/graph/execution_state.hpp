#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <tuple>
#include <vector>

#include "device/context.hpp"
#include "device/pool.hpp"
#include "graph/workers.hpp"

namespace sluice::detail {

/// What runs share on one device. All of it is made when first needed, and kept.
class DeviceState {
 public:
  DeviceState(const Device& on, Workers& near)
      : device(on),
        workers(near),
        device_pool(on, Memory::device),
        pinned_pool(on, Memory::pinned) {}

  /// Each `Sharer` has its own. `name` is used only by the call that creates the stream.
  const Stream& stream(std::uint32_t index, bool blocking, const std::string& name);
  Event take_event();
  void give_back(Event event);

  const Device device;
  /// The workers on the device's NUMA node.
  Workers& workers;
  Pool device_pool;
  Pool pinned_pool;

 private:
  std::mutex mutex_;
  std::map<std::tuple<std::uint32_t, std::uint32_t, bool>, Stream> streams_;
  std::vector<Event> events_;
};

/// The streams, events, pools and workers that the runs of one `Runtime` share.
class ExecutionState {
 public:
  ExecutionState(std::vector<Device> devices, std::optional<std::uint32_t> threads);

  const std::vector<Device>& devices() const { return devices_; }
  DeviceState& on(std::uint64_t device) { return per_device_[device]; }
  Context& context() const { return devices_.front().context(); }
  BackendInterface& backend() const { return context().backend(); }
  std::uint32_t threads() const { return threads_; }
  /// Whether a core is left for the issuer when all workers are busy.
  bool spare_core() const { return spare_core_; }

  /// `Workers::stand_in` for the workers of any device.
  bool stand_in(Workers::Owner owner);

  /// Both are passed on to all pools.
  void begin_plan();
  void trim();

  std::atomic_flag said_pinning_refused;

 private:
  std::vector<Device> devices_;
  std::uint32_t threads_;
  bool spare_core_;
  std::map<std::optional<int>, Workers> workers_;
  std::deque<DeviceState> per_device_;
};

}  // namespace sluice::detail
