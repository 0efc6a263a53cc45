#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace sluice::io {

/// `bytes` as deflate blocks that end on a whole byte, with runs of one value as their only
/// matches. zlib's Z_RLE makes the same in several times as long, which would be a quarter of the
/// work on a folder of photographs.
std::vector<std::uint8_t> deflate_runs(std::span<const std::uint8_t> bytes, bool ends_stream);

}  // namespace sluice::io
