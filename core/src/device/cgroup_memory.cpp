#include "device/cgroup_memory.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <map>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>

namespace sluice::detail {
namespace {

using Path = std::filesystem::path;

/// What one version of cgroups calls things.
struct CgroupVersion {
  std::string_view file_system;
  /// Its name in /proc/self/cgroup and among the mount's options. Version 2 has none there.
  std::string_view controller;
  std::string_view limit_file;
  std::string_view usage_file;
  /// The lines of memory.stat that count what Linux can take back.
  std::array<const char*, 3> reclaimable;
};

constexpr std::array<CgroupVersion, 2> cgroup_versions{{
    {.file_system = "cgroup",
     .controller = "memory",
     .limit_file = "memory.limit_in_bytes",
     .usage_file = "memory.usage_in_bytes",
     .reclaimable = {"total_inactive_file", "total_active_file", ""}},
    {.file_system = "cgroup2",
     .controller = "",
     .limit_file = "memory.max",
     .usage_file = "memory.current",
     .reclaimable = {"inactive_file", "active_file", "slab_reclaimable"}},
}};

/// Whether `name` is in a list with commas.
bool lists(const std::string& list, std::string_view name) {
  return (',' + list + ',').find(',' + std::string(name) + ',') != std::string::npos;
}

/// Unset for a missing file, and for "max".
std::optional<std::uint64_t> read_number(const Path& file) {
  std::uint64_t number = 0;
  if (std::ifstream(file) >> number) return number;
  return {};
}

/// The process's group, from lines such as "4:memory:/jobs/7" and "0::/jobs/7".
std::optional<Path> own_group(const Path& root, const CgroupVersion& version) {
  std::ifstream lines(root / "proc/self/cgroup");
  for (std::string number, controllers, group; std::getline(lines, number, ':') &&
                                               std::getline(lines, controllers, ':') &&
                                               std::getline(lines, group);) {
    if (lists(controllers, version.controller)) return group;
  }
  return {};
}

/// Where a hierarchy of groups is mounted. A container often sees only its own part of it.
struct CgroupMount {
  Path folder;
  /// The process's group, relative to `folder`.
  Path group;
};

/// From lines such as "40 36 0:36 /jobs /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory", where
/// "/jobs" is the group that the folder shows.
std::optional<CgroupMount> find_mount(const Path& root, const CgroupVersion& version,
                                      const Path& group) {
  std::ifstream lines(root / "proc/self/mountinfo");
  for (std::string line; std::getline(lines, line);) {
    const std::size_t dash = line.find(" - cgroup");
    if (dash == std::string::npos) continue;
    std::string skipped, shown, folder, file_system, options;
    std::istringstream(line) >> skipped >> skipped >> skipped >> shown >> folder;
    std::istringstream(line.substr(dash)) >> skipped >> file_system >> skipped >> options;
    if (file_system != version.file_system) continue;
    if (!version.controller.empty() && !lists(options, version.controller)) continue;
    const Path within = group.lexically_relative(shown);
    if (within.empty() || *within.begin() == "..") continue;
    return CgroupMount{root / Path(folder).relative_path(), within == "." ? Path() : within};
  }
  return {};
}

void apply_limit(const Path& folder, const CgroupVersion& version, CgroupMemory& memory) {
  std::uint64_t limit = read_number(folder / version.limit_file).value_or(CgroupMemory::unlimited);
  if (limit == CgroupMemory::unlimited) return;
  std::map<std::string, std::uint64_t> stat;
  std::ifstream lines(folder / "memory.stat");
  for (std::string name; lines >> name;) lines >> stat[name];
  // Version 1 also tells the limit of the groups above, which a container may not see.
  if (const std::uint64_t above = stat["hierarchical_memory_limit"]; above != 0)
    limit = std::min(limit, above);

  std::uint64_t used = read_number(folder / version.usage_file).value_or(0);
  for (const char* const name : version.reclaimable) used -= std::min(used, stat[name]);
  memory.limit = std::min(memory.limit, limit);
  memory.room = std::min(memory.room, limit - std::min(limit, used));
}

}  // namespace

CgroupMemory cgroup_memory(const Path& root) {
  CgroupMemory memory;
  for (const CgroupVersion& version : cgroup_versions) {
    const auto own = own_group(root, version);
    const auto mount = own ? find_mount(root, version, *own) : std::nullopt;
    if (!mount) continue;
    for (Path group = mount->group;; group = group.parent_path()) {
      apply_limit(mount->folder / group, version, memory);
      if (group.empty()) break;
    }
  }
  return memory;
}

}  // namespace sluice::detail
