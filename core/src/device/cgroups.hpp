#pragma once

// A container, a batch job or a service is a cgroup. Linux holds a process to the limits of its own
// group and of every group above it, whatever the machine has.

#include <filesystem>
#include <string_view>
#include <vector>

namespace sluice::detail {

struct Cgroup {
  /// Holds the group's limits, under names that depend on the version.
  std::filesystem::path folder;
  /// 1 or 2.
  int version = 2;
};

/// The groups that can limit this process through `controller`, such as "cpu" or "memory". It reads
/// `proc/self` under `root`, and leaves out the groups that are not mounted there.
std::vector<Cgroup> cgroups_of(std::string_view controller, const std::filesystem::path& root);

}  // namespace sluice::detail
