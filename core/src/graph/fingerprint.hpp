#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <sluice/device/stream.hpp>

namespace sluice::detail {

/// `SentInput::fingerprint` for what a copy reads from host memory, which is the bytes of an input
/// from `offset` on. On a GPU it takes only a sample of them, so as not to slow the run that is
/// being timed.
std::uint64_t fingerprint(const Copy& copy, std::uint64_t offset, Backend backend);
/// The same for the parts in which those bytes have been packed.
std::uint64_t fingerprint(const std::vector<std::span<const std::byte>>& parts,
                          std::uint64_t offset, Backend backend);

}  // namespace sluice::detail
