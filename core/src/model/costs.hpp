#pragma once

#include <cstdint>
#include <optional>

#include <sluice/model/profile.hpp>
#include <sluice/trace/trace.hpp>

namespace sluice::detail {

constexpr double ms_per_us = 1e-3;

/// The time for bytes or operations at so many 10^9 a second.
constexpr double ms_at(double amount, double giga_per_s) { return amount / (giga_per_s * 1e6); }

/// With one copy engine, `upload` serves both directions.
enum class Engine { upload, compute, download };
constexpr std::size_t engines_per_device = 3;

/// Its place in a list of all devices' engines.
constexpr std::size_t engine_index(std::uint32_t device, Engine engine) {
  return device * engines_per_device + static_cast<std::size_t>(engine);
}

std::optional<Engine> engine_of(const Operation& operation, const Profile& profile);

/// One more than the highest device of any lane.
std::size_t count_devices(const Trace& trace);

/// The lane of the thread that issued the operation, or that it stops.
inline std::uint32_t issuing_lane(const Trace& trace, OperationId id) {
  const Operation& operation = trace.operations[id];
  return trace.lanes[operation.lane].kind == Lane::Kind::issuer ? operation.lane : operation.issuer;
}

/// What it moves over the link each way: as a copy, or as a zero-copy kernel.
inline std::uint64_t bytes_up(const Operation& operation) {
  return operation.kind == Operation::Kind::upload ? operation.bytes : operation.link_up;
}
inline std::uint64_t bytes_down(const Operation& operation) {
  return operation.kind == Operation::Kind::download ? operation.bytes : operation.link_down;
}

/// What an operation holds its engine for before any work is done.
double latency_ms(const Operation& operation, const Profile& profile);

/// What a cost comes to on an otherwise idle device, and on one host thread.
double device_ms(const Cost& cost, const Profile& profile);
double thread_ms(const Cost& cost, const Profile& profile);

/// A kernel or device copy on an otherwise idle device, without its latency.
double compute_ms(const Operation& operation, const Profile& profile);

/// The issuer's own time in the call, without any waiting.
double call_ms(const Operation& operation, const Profile& profile);

/// All that one device has to do.
struct Load {
  double upload_bytes = 0;
  double download_bytes = 0;
  /// Kernels that leave room may run side by side, unless they are on one stream.
  double compute_ms = 0;

  /// One thing after another.
  double serial_ms(const Profile& profile) const;
  double link_ms(const Profile& profile) const;
  double floor_ms(const Profile& profile) const;
};

/// The load of the device with the highest floor.
Load heaviest_load(const Trace& trace, const Profile& profile);

}  // namespace sluice::detail
