#pragma once

// Linux kills a process of a cgroup that passes its limit, however much memory the machine has.

#include <cstdint>
#include <filesystem>
#include <limits>

namespace sluice::detail {

/// In bytes. Each is the least that the process's own group and the groups above it allow.
struct CgroupMemory {
  static constexpr std::uint64_t unlimited = std::numeric_limits<std::uint64_t>::max();

  std::uint64_t limit = unlimited;
  /// The limit, less what all processes of the group use now. Cached files do not count as used,
  /// since Linux drops them before it kills.
  std::uint64_t room = unlimited;
};

/// Reads `proc/self` and the cgroup files, of version 1 or 2, under `root`. What cannot be read
/// sets no limit.
CgroupMemory cgroup_memory(const std::filesystem::path& root = "/");

}  // namespace sluice::detail
