#pragma once

#include <cstdint>
#include <vector>

#include <sluice/device/device.hpp>
#include <sluice/model/profile.hpp>

namespace sluice {

/// The link's rates in GB/s, for a run of copies of one size.
struct CopyRates {
  std::uint64_t bytes = 0;
  double upload = 0;
  double download = 0;
  /// Each while the other runs; their sum is the rate both ways at once.
  double duplex_upload = 0;
  double duplex_download = 0;
  double pageable_upload = 0;
  double pageable_download = 0;
};

/// From ordinary to pinned memory.
struct HostCopyRate {
  std::uint32_t threads = 1;
  double gb_s = 0;
};

/// All measured, as medians of interleaved rounds.
struct Probe {
  /// Named after the device.
  Profile profile{};
  /// From 64 KiB to 64 MiB.
  std::vector<CopyRates> copies{};
  /// From one thread to all cores.
  std::vector<HostCopyRate> host_copies{};
};

/// Measures a GPU, its link and its host, in about two seconds and with 256 MiB each of device and
/// pinned memory. Keep the device idle meanwhile. Throws `InputError` on the `cpu` backend, and
/// `OutOfMemory`.
Probe probe(const Device& device);

/// "h200" on `cpu`. For a GPU, the named profile nearest to its generation, adjusted for its link
/// and its number of copy engines and multiprocessors. A profile from `probe` is better.
Profile closest_profile(const Device& device);

}  // namespace sluice
