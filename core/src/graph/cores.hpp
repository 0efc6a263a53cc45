#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <thread>

namespace sluice::detail {

/// The tightest quota of the process's cgroups, in cores. The files are read under `root`.
std::optional<std::uint32_t> cgroup_cores(const std::filesystem::path& root = "/");

/// Keeps the calling thread to those of its cores that are on a NUMA node, if there are any.
void move_to_node(int numa_node);

/// One turn of a busy wait. It yields, since the scheduler may have put a thread with real work on
/// the same core.
inline void relax() { std::this_thread::yield(); }

}  // namespace sluice::detail
