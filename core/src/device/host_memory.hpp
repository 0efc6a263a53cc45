#pragma once

#include <cstdint>
#include <optional>

namespace sluice::detail {

constexpr std::uint64_t huge_page = std::uint64_t{2} << 20;

/// The machine's memory, in bytes.
std::uint64_t physical_memory();

/// Anonymous memory, on huge pages and on the NUMA node where the system allows. Null if refused.
void* map_huge(std::uint64_t bytes, std::optional<int> numa_node);
void unmap_huge(void* data, std::uint64_t bytes) noexcept;

}  // namespace sluice::detail
