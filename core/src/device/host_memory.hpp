#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "device/cgroup_memory.hpp"

namespace sluice::detail {

constexpr std::uint64_t huge_page = std::uint64_t{2} << 20;

/// The machine's memory, in bytes.
std::uint64_t physical_memory();

/// The machine's memory, or the limit of the process's container if that is less. It is read once.
std::uint64_t usable_memory();

/// Throws `OutOfMemory` if `bytes` more would fill over seven eighths of the room that is left in
/// the container. Linux would grant them, and kill the process when it touches them.
void check_container_room(std::string_view what, std::uint64_t bytes, std::string_view way_out,
                          const CgroupMemory& container = cgroup_memory());

/// Anonymous memory, on huge pages and on the NUMA node where the system allows. Null if refused.
void* map_huge(std::uint64_t bytes, std::optional<int> numa_node);
void unmap_huge(void* data, std::uint64_t bytes) noexcept;

}  // namespace sluice::detail
