#include "graph/cores.hpp"

#include <sched.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <thread>

#include <sluice/graph/parallel.hpp>
#include <sluice/units.hpp>

#include "device/cgroups.hpp"

namespace sluice::detail {

namespace fs = std::filesystem;

std::optional<std::uint32_t> cgroup_cores(const fs::path& root) {
  std::optional<std::uint32_t> cores;
  for (const Cgroup& group : cgroups_of("cpu", root)) {
    // No quota reads "max" in v2 and -1 in v1.
    std::int64_t quota = 0;
    std::int64_t period = 0;
    if (group.version == 1) {
      std::ifstream(group.folder / "cpu.cfs_quota_us") >> quota;
      std::ifstream(group.folder / "cpu.cfs_period_us") >> period;
    } else {
      std::ifstream(group.folder / "cpu.max") >> quota >> period;
    }
    if (quota > 0 && period > 0) {
      const auto here = static_cast<std::uint32_t>(divide_up(Count(quota), Count(period)));
      cores = std::min(here, cores.value_or(here));
    }
  }
  return cores;
}

void move_to_node(int numa_node) {
  cpu_set_t allowed;
  if (::sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  const fs::path node = "/sys/devices/system/node/node" + std::to_string(numa_node);
  for (std::size_t core = 0; core < CPU_SETSIZE; ++core) {
    std::error_code ignored;
    if (CPU_ISSET(core, &allowed) && !fs::exists(node / ("cpu" + std::to_string(core)), ignored)) {
      CPU_CLR(core, &allowed);
    }
  }
  if (CPU_COUNT(&allowed) != 0) ::sched_setaffinity(0, sizeof allowed, &allowed);
}

}  // namespace sluice::detail

std::uint32_t sluice::usable_cores() {
  cpu_set_t allowed;
  const auto cores = ::sched_getaffinity(0, sizeof allowed, &allowed) == 0
                         ? static_cast<std::uint32_t>(CPU_COUNT(&allowed))
                         : std::thread::hardware_concurrency();
  // Read once, since every parallel loop asks, and a host may have thousands of mounts to look at.
  static const auto quota = detail::cgroup_cores();
  return std::max(std::min(cores, quota.value_or(cores)), 1U);
}
