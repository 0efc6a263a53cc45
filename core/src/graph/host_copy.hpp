#pragma once

#include <cstddef>

namespace sluice::detail {

/// `memcpy` for bytes that this core will not read again. Where the processor has streaming stores
/// they bypass the cache, which saves reading the target first: a third of the memory traffic.
void stream_copy(std::byte* to, const std::byte* from, std::size_t bytes, int mode = 0);

}  // namespace sluice::detail
