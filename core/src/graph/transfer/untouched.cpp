#include "graph/transfer/untouched.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>

#include "device/host_memory.hpp"

namespace sluice::detail {

std::span<std::byte> huge_pages_from(std::span<std::byte> memory) {
  const std::size_t before = -reinterpret_cast<std::uintptr_t>(memory.data()) % huge_page;
  return memory.subspan(std::min(before, memory.size()));
}

bool ask_for_huge_pages(std::span<std::byte> memory) {
  // The advice outlasts the run, so it is given only for pages that lie wholly in `memory`.
  const std::span<std::byte> rest = huge_pages_from(memory);
  const std::size_t pages = rest.size() / huge_page;
  if (pages < 8) return false;
  for (const std::size_t sample : {std::size_t{0}, pages / 2, pages - 1}) {
    unsigned char present = 0;
    if (::mincore(&rest[sample * huge_page], 1, &present) != 0 || (present & 1) != 0) return false;
  }
  return ::madvise(rest.data(), pages * huge_page, MADV_HUGEPAGE) == 0;
}

// Where this fails, as before Linux 5.14, the copy that follows takes the fault.
void fault_in(std::byte* huge_page_start) { ::madvise(huge_page_start, 1, MADV_POPULATE_WRITE); }

}  // namespace sluice::detail
