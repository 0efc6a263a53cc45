#include "graph/execution_state.hpp"

#include <algorithm>
#include <set>

#include <sluice/graph/parallel.hpp>

#include "device/sharing_scope.hpp"

namespace sluice::detail {

const Stream& DeviceState::stream(std::uint32_t index, bool blocking, const std::string& name) {
  const std::lock_guard lock(mutex_);
  return streams_
      .try_emplace({SharingScope::sharer().index, index, blocking}, device,
                   StreamOptions{name, blocking})
      .first->second;
}

Event DeviceState::take_event() {
  const std::lock_guard lock(mutex_);
  if (events_.empty()) return Event(device);
  Event event = std::move(events_.back());
  events_.pop_back();
  return event;
}

void DeviceState::give_back(Event event) {
  const std::lock_guard lock(mutex_);
  events_.push_back(std::move(event));
}

ExecutionState::ExecutionState(std::vector<Device> devices, std::optional<std::uint32_t> threads)
    : devices_(std::move(devices)) {
  // A worker that loses its core while it holds a part stalls the ring, so one core is left to the
  // issuer where there are enough.
  const std::uint32_t cores = usable_cores();
  threads_ = threads.value_or(cores > 4 ? cores - 1 : cores);
  spare_core_ = threads_ < cores;

  std::set<std::optional<int>> nodes;
  for (const Device& device : devices_) nodes.insert(device.properties().numa_node);
  const auto share = std::max(1U, threads_ / static_cast<std::uint32_t>(nodes.size()));
  for (const Device& device : devices_) {
    // With one node in use, workers stay free to run where the data is.
    const auto node = nodes.size() > 1 ? device.properties().numa_node : std::nullopt;
    per_device_.emplace_back(device,
                             workers_.try_emplace(node, share, spare_core_, node).first->second);
  }
}

bool ExecutionState::stand_in(Workers::Owner owner) {
  return std::ranges::any_of(workers_, [&](auto& near) { return near.second.stand_in(owner); });
}

void ExecutionState::begin_plan() {
  for (DeviceState& on : per_device_) {
    on.device_pool.begin_plan();
    on.pinned_pool.begin_plan();
  }
}

void ExecutionState::trim() {
  for (DeviceState& on : per_device_) {
    on.device_pool.trim();
    on.pinned_pool.trim();
  }
}

}  // namespace sluice::detail
