#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <thread>

namespace sluice::detail {

/// The cores that the process may really use, by its affinity and its cgroup's quota.
std::uint32_t usable_cores();

/// The tightest quota, in cores, from `group` up to `root`, the mount of cgroup v2 or v1.
std::optional<std::uint32_t> cgroup_cores(const std::filesystem::path& root,
                                          std::filesystem::path group);

/// Keeps the calling thread to those of its cores that are on a NUMA node, if there are any.
void move_to_node(int numa_node);

/// One turn of a busy wait. It yields, since the scheduler may have put a thread with real work on
/// the same core.
inline void relax() { std::this_thread::yield(); }

}  // namespace sluice::detail
