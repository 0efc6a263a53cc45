#pragma once

#include <cstdint>
#include <functional>

namespace sluice::detail {

/// Calls `work(offset, bytes)` on all cores for the pieces of a range, which begin on multiples of
/// 8 bytes. After a failure it starts no more, and throws the first error.
void for_pieces(std::uint64_t bytes,
                const std::function<void(std::uint64_t offset, std::uint64_t bytes)>& work);

}  // namespace sluice::detail
