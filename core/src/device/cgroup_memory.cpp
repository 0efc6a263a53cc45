#include "device/cgroup_memory.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "device/cgroups.hpp"

namespace sluice::detail {
namespace {

/// What one version of cgroups calls things.
struct MemoryNames {
  std::string_view limit_file;
  std::string_view usage_file;
  /// The lines of memory.stat that count what Linux can take back.
  std::array<const char*, 3> reclaimable;
};

constexpr MemoryNames version_1_names{
    .limit_file = "memory.limit_in_bytes",
    .usage_file = "memory.usage_in_bytes",
    .reclaimable = {"total_inactive_file", "total_active_file", ""}};
constexpr MemoryNames version_2_names{
    .limit_file = "memory.max",
    .usage_file = "memory.current",
    .reclaimable = {"inactive_file", "active_file", "slab_reclaimable"}};

/// Unset for a missing file, and for "max".
std::optional<std::uint64_t> read_number(const std::filesystem::path& file) {
  std::uint64_t number = 0;
  if (std::ifstream(file) >> number) return number;
  return {};
}

void apply_limit(const Cgroup& group, CgroupMemory& memory) {
  const MemoryNames& names = group.version == 1 ? version_1_names : version_2_names;
  std::uint64_t limit =
      read_number(group.folder / names.limit_file).value_or(CgroupMemory::unlimited);
  if (limit == CgroupMemory::unlimited) return;
  std::map<std::string, std::uint64_t> stat;
  std::ifstream lines(group.folder / "memory.stat");
  for (std::string name; lines >> name;) lines >> stat[name];
  // Version 1 also tells the limit of the groups above, which a container may not see.
  if (const std::uint64_t above = stat["hierarchical_memory_limit"]; above != 0)
    limit = std::min(limit, above);

  std::uint64_t used = read_number(group.folder / names.usage_file).value_or(0);
  for (const char* const name : names.reclaimable) used -= std::min(used, stat[name]);
  memory.limit = std::min(memory.limit, limit);
  memory.room = std::min(memory.room, limit - std::min(limit, used));
}

}  // namespace

CgroupMemory cgroup_memory(const std::filesystem::path& root) {
  CgroupMemory memory;
  for (const Cgroup& group : cgroups_of("memory", root)) apply_limit(group, memory);
  return memory;
}

}  // namespace sluice::detail
