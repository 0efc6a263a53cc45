#include "model/costs.hpp"

#include <algorithm>
#include <vector>

namespace sluice::detail {

using Kind = Operation::Kind;

std::optional<Engine> engine_of(const Operation& operation, const Profile& profile) {
  switch (operation.kind) {
    case Kind::upload:
      return Engine::upload;
    case Kind::download:
      return profile.copy_engines < 2 ? Engine::upload : Engine::download;
    case Kind::kernel:
    case Kind::device_copy:
      return Engine::compute;
    default:
      return {};
  }
}

std::size_t count_devices(const Trace& trace) {
  std::size_t last = 0;
  for (const Lane& lane : trace.lanes) last = std::max<std::size_t>(last, lane.device);
  return last + 1;
}

double latency_ms(const Operation& operation, const Profile& profile) {
  const bool computes = engine_of(operation, profile) == Engine::compute;
  return (computes ? profile.kernel_latency_us : profile.copy_latency_us) * ms_per_us;
}

double device_ms(const Cost& cost, const Profile& profile) {
  return cost.ms + std::max(ms_at(cost.operations, profile.giga_operations_s),
                            ms_at(cost.bytes, profile.memory_gb_s));
}

double thread_ms(const Cost& cost, const Profile& profile) {
  return cost.ms + std::max(ms_at(cost.operations, profile.thread_giga_operations_s),
                            ms_at(cost.bytes, profile.thread_copy_gb_s));
}

double compute_ms(const Operation& operation, const Profile& profile) {
  Cost cost = operation.cost;
  if (operation.kind == Kind::device_copy && cost.ms == 0)
    cost.bytes = 2 * static_cast<double>(operation.bytes);
  return device_ms(cost, profile);
}

double call_ms(const Operation& operation, const Profile& profile) {
  if (operation.call_ms) return *operation.call_ms;
  // The launch of a graph still hands its nodes over one by one.
  if (operation.in_cuda_graph)
    return operation.kind == Kind::wait ? 0 : profile.graph_node_us * ms_per_us;
  switch (operation.kind) {
    case Kind::upload:
    case Kind::download:
    case Kind::device_copy:
      return profile.copy_call_us * ms_per_us;
    case Kind::kernel:
      return profile.launch_call_us * ms_per_us;
    case Kind::allocate:
    case Kind::release: {
      if (operation.memory == Memory::pageable) return 0;
      const bool pins = operation.kind == Kind::allocate && operation.memory == Memory::pinned;
      const double gib = pins ? static_cast<double>(operation.bytes) / (1 << 30) : 0;
      return profile.allocation_us * ms_per_us + gib * profile.pin_ms_per_gib;
    }
    case Kind::host_access:
      return operation.cost.ms;
    default:
      return profile.event_call_us * ms_per_us;
  }
}

double Load::serial_ms(const Profile& profile) const {
  return ms_at(upload_bytes, profile.upload_gb_s) + compute_ms +
         ms_at(download_bytes, profile.download_gb_s);
}

double Load::link_ms(const Profile& profile) const {
  const double up = ms_at(upload_bytes, profile.upload_gb_s);
  const double down = ms_at(download_bytes, profile.download_gb_s);
  if (profile.copy_engines < 2 || up == 0 || down == 0) return up + down;
  // Both ways at once until one has ended, then the rest of the other alone.
  const double shared_up = ms_at(upload_bytes, profile.duplex_upload_gb_s);
  const double shared_down = ms_at(download_bytes, profile.duplex_download_gb_s);
  const double both = std::min(shared_up, shared_down);
  return std::min(up + down, both + up * (1 - both / shared_up) + down * (1 - both / shared_down));
}

double Load::floor_ms(const Profile& profile) const {
  return std::max(compute_ms, link_ms(profile));
}

Load heaviest_load(const Trace& trace, const Profile& profile) {
  std::vector<Load> loads(count_devices(trace));
  std::vector<double> lane_ms(trace.lanes.size());
  for (const Operation& operation : trace.operations) {
    Load& load = loads[trace.lanes.at(operation.lane).device];
    load.upload_bytes += static_cast<double>(bytes_up(operation));
    load.download_bytes += static_cast<double>(bytes_down(operation));
    if (engine_of(operation, profile) == Engine::compute) {
      load.compute_ms += compute_ms(operation, profile) * operation.share;
      lane_ms[operation.lane] += compute_ms(operation, profile);
    }
  }
  for (std::size_t lane = 0; lane < lane_ms.size(); ++lane) {
    double& ms = loads[trace.lanes[lane].device].compute_ms;
    ms = std::max(ms, lane_ms[lane]);
  }
  return std::ranges::max(loads, {}, [&](const Load& load) { return load.floor_ms(profile); });
}

}  // namespace sluice::detail
