#include "device/cgroups.hpp"

#include <fstream>
#include <optional>
#include <sstream>
#include <string>

namespace sluice::detail {
namespace {

using Path = std::filesystem::path;

/// A tree of groups. Version 1 has one for each controller, and version 2 one for all.
struct Hierarchy {
  int version;
  std::string_view file_system;
  /// Its name in /proc/self/cgroup and among the mount's options. Version 2 has none there.
  std::string_view controller;
};

/// Whether `name` is in a list with commas.
bool lists(const std::string& list, std::string_view name) {
  return (',' + list + ',').find(',' + std::string(name) + ',') != std::string::npos;
}

/// The process's group, from lines such as "4:memory:/jobs/7" and "0::/jobs/7".
std::optional<Path> own_group(const Path& root, const Hierarchy& hierarchy) {
  std::ifstream lines(root / "proc/self/cgroup");
  for (std::string number, controllers, group; std::getline(lines, number, ':') &&
                                               std::getline(lines, controllers, ':') &&
                                               std::getline(lines, group);) {
    if (lists(controllers, hierarchy.controller)) return group;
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
std::optional<CgroupMount> find_mount(const Path& root, const Hierarchy& hierarchy,
                                      const Path& group) {
  std::ifstream lines(root / "proc/self/mountinfo");
  for (std::string line; std::getline(lines, line);) {
    const std::size_t dash = line.find(" - cgroup");
    if (dash == std::string::npos) continue;
    std::string skipped, shown, folder, file_system, options;
    std::istringstream(line) >> skipped >> skipped >> skipped >> shown >> folder;
    std::istringstream(line.substr(dash)) >> skipped >> file_system >> skipped >> options;
    if (file_system != hierarchy.file_system) continue;
    if (!hierarchy.controller.empty() && !lists(options, hierarchy.controller)) continue;
    const Path within = group.lexically_relative(shown);
    if (within.empty() || *within.begin() == "..") continue;
    return CgroupMount{root / Path(folder).relative_path(), within == "." ? Path() : within};
  }
  return {};
}

}  // namespace

std::vector<Cgroup> cgroups_of(std::string_view controller, const Path& root) {
  std::vector<Cgroup> groups;
  for (const Hierarchy& hierarchy :
       {Hierarchy{1, "cgroup", controller}, Hierarchy{2, "cgroup2", ""}}) {
    const auto own = own_group(root, hierarchy);
    const auto mount = own ? find_mount(root, hierarchy, *own) : std::nullopt;
    if (!mount) continue;
    for (Path group = mount->group;; group = group.parent_path()) {
      groups.push_back({mount->folder / group, hierarchy.version});
      if (group.empty()) break;
    }
  }
  return groups;
}

}  // namespace sluice::detail
