#include "model/costs.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <string_view>
#include <utility>

#include <sluice/error.hpp>
#include <sluice/model/simulate.hpp>

namespace sluice {

using Kind = Operation::Kind;

namespace detail {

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

double compute_ms(const Operation& operation, const Profile& profile) {
  const Cost& cost = operation.cost;
  const double bytes =
      operation.kind == Kind::device_copy ? 2 * static_cast<double>(operation.bytes) : cost.bytes;
  return cost.ms + std::max(ms_at(cost.operations, profile.giga_operations_s),
                            ms_at(bytes, profile.memory_gb_s));
}

double call_ms(const Operation& operation, const Profile& profile) {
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
  for (const Operation& operation : trace.operations) {
    Load& load = loads[trace.lanes.at(operation.lane).device];
    load.upload_bytes +=
        static_cast<double>(operation.kind == Kind::upload ? operation.bytes : operation.link_up);
    load.download_bytes += static_cast<double>(
        operation.kind == Kind::download ? operation.bytes : operation.link_down);
    if (engine_of(operation, profile) == Engine::compute) {
      load.compute_ms += compute_ms(operation, profile);
    }
  }
  return std::ranges::max(loads, {}, [&](const Load& load) { return load.floor_ms(profile); });
}

}  // namespace detail

namespace {

bool runs_user_code(const Operation& operation) {
  return operation.kind == Kind::kernel || operation.kind == Kind::host_task ||
         operation.kind == Kind::source || operation.kind == Kind::sink;
}

/// At least 1, so that operations that declare nothing cost the same each.
double bytes_touched(const Operation& operation) {
  std::uint64_t bytes = 0;
  for (const TracedAccess& access : operation.accesses) bytes += access.bytes;
  if (bytes != 0) return static_cast<double>(bytes);
  return std::max({1.0, operation.cost.bytes, static_cast<double>(operation.bytes)});
}

}  // namespace

Trace with_measured_costs(Trace trace, const Trace& timed) {
  if (timed.times == Trace::Times::none) {
    throw InputError("the trace to take costs from has no times; record it on the cuda backend");
  }
  struct Total {
    double ms = 0;
    double bytes = 0;
  };
  std::map<std::pair<Kind, std::string_view>, Total> totals;
  for (const Operation& operation : timed.operations) {
    // A zero-copy kernel's time is the link's, which the model adds itself.
    if (!runs_user_code(operation) || operation.link_up + operation.link_down != 0) continue;
    Total& total = totals[{operation.kind, operation.name}];
    total.ms += operation.time.length() * std::min(operation.parts, timed.workers);
    total.bytes += bytes_touched(operation);
  }
  for (Operation& operation : trace.operations) {
    const auto found = totals.find({operation.kind, operation.name});
    if (found == totals.end()) continue;
    operation.cost = {.ms = found->second.ms * bytes_touched(operation) / found->second.bytes};
  }
  return trace;
}

Interval extent(const Trace& trace) {
  if (trace.operations.empty()) return {};
  Interval all{.start = std::numeric_limits<double>::infinity()};
  for (const Operation& operation : trace.operations) {
    // Times that were never set are all zero.
    for (const Interval& part : {operation.call, operation.time}) {
      if (part.end <= 0) continue;
      all = {std::min(all.start, part.start), std::max(all.end, part.end)};
    }
  }
  return {std::min(all.start, all.end), all.end};
}

}  // namespace sluice
