#include "graph/cores.hpp"

#include <sched.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <thread>

#include <sluice/graph/parallel.hpp>
#include <sluice/units.hpp>

namespace sluice::detail {

namespace fs = std::filesystem;

std::optional<std::uint32_t> cgroup_cores(const fs::path& root, fs::path group) {
  std::optional<std::uint32_t> cores;
  for (group = group.relative_path();; group = group.parent_path()) {
    // No quota reads "max" in v2 and -1 in v1.
    std::int64_t quota = 0;
    std::int64_t period = 0;
    if (!(std::ifstream(root / group / "cpu.max") >> quota >> period)) {
      std::ifstream(root / "cpu" / group / "cpu.cfs_quota_us") >> quota;
      std::ifstream(root / "cpu" / group / "cpu.cfs_period_us") >> period;
    }
    if (quota > 0 && period > 0) {
      const auto here = static_cast<std::uint32_t>(divide_up(Count(quota), Count(period)));
      cores = std::min(here, cores.value_or(here));
    }
    if (group.empty()) return cores;
  }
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
  auto cores = ::sched_getaffinity(0, sizeof allowed, &allowed) == 0
                   ? static_cast<std::uint32_t>(CPU_COUNT(&allowed))
                   : std::thread::hardware_concurrency();
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool has_cpu =
        line.starts_with("0::") || line.find("cpu,") != line.npos || line.find("cpu:") != line.npos;
    if (!has_cpu) continue;
    const auto group = line.substr(line.find(':', line.find(':') + 1) + 1);
    cores = std::min(cores, detail::cgroup_cores("/sys/fs/cgroup", group).value_or(cores));
  }
  return std::max(cores, 1U);
}
