#pragma once

// Memory that was allocated but never written has no pages. The system clears one at the first
// write to each, and with pages of 4 KiB that takes longer than all else in a run.

#include <cstddef>
#include <span>

namespace sluice::detail {

/// If `memory` is large and a sample of it has no pages, asks the system to give it huge ones, and
/// says whether the system agreed.
bool ask_for_huge_pages(std::span<std::byte> memory);

/// `memory` from the first huge page that begins in it.
std::span<std::byte> huge_pages_from(std::span<std::byte> memory);

/// Gives the address its page, if the system can do that ahead of a write. No value changes.
void fault_in(std::byte* huge_page_start);

}  // namespace sluice::detail
