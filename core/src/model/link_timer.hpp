#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <sluice/device/stream.hpp>

namespace sluice::detail {

/// Bytes to take one way over a link, between two scratch buffers of one size. Where there are more
/// bytes than that, the buffers are used again.
struct LinkLeg {
  const Stream* stream;
  std::span<std::byte> to;
  std::span<const std::byte> from;
  std::uint64_t bytes;
};

/// Runs all legs at once, in copies of at most `copy_bytes`. Returns for each the milliseconds from
/// the common start until it had ended, by the host's clock. No `Recording` sees the copies.
std::vector<double> time_link(const std::vector<LinkLeg>& legs, std::uint64_t copy_bytes);

}  // namespace sluice::detail
