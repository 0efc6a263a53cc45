#include "device/host_memory.hpp"

#include <linux/mempolicy.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>

#include <sluice/error.hpp>
#include <sluice/units.hpp>

namespace sluice::detail {

std::uint64_t physical_memory() {
  return static_cast<std::uint64_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE));
}

std::uint64_t usable_memory() {
  static const std::uint64_t usable = std::min(physical_memory(), cgroup_memory().limit);
  return usable;
}

void check_container_room(std::string_view what, std::uint64_t bytes, std::string_view way_out,
                          const CgroupMemory& container) {
  if (bytes <= container.room / 8 * 7) return;
  throw OutOfMemory(fmt::format(
      "{} would take {}, and this container has {} left of its memory limit of {}; {}, or raise "
      "that limit",
      what, format_size(bytes), format_size(container.room), format_size(container.limit),
      way_out));
}

void* map_huge(std::uint64_t bytes, std::optional<int> numa_node) {
  bytes = round_up(bytes, huge_page);
  void* const mapped = ::mmap(nullptr, bytes + huge_page, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  const auto address = reinterpret_cast<std::uintptr_t>(mapped);
  const std::uint64_t padding = round_up(address, huge_page) - address;
  std::byte* const data = static_cast<std::byte*>(mapped) + padding;
  if (padding != 0) ::munmap(mapped, padding);
  ::munmap(data + bytes, huge_page - padding);

  // Huge pages and the NUMA node are only hints: the memory works if either is refused.
  ::madvise(data, bytes, MADV_HUGEPAGE);
  if (numa_node && *numa_node < 63) {
    const std::uint64_t nodes = std::uint64_t{1} << *numa_node;
    ::syscall(SYS_mbind, data, bytes, MPOL_PREFERRED, &nodes, 64, 0);
  }
  return data;
}

void unmap_huge(void* data, std::uint64_t bytes) noexcept {
  ::munmap(data, round_up(bytes, huge_page));
}

}  // namespace sluice::detail
