#include "graph/fingerprint.hpp"

#include <algorithm>
#include <functional>
#include <string_view>

namespace sluice::detail {

std::uint64_t fingerprint(const Copy& copy, std::uint64_t offset, Backend backend) {
  const std::uint64_t bytes = copy.bytes * copy.rows;
  const bool samples = backend == Backend::cuda;
  const std::uint64_t gap = samples ? std::max<std::uint64_t>(bytes / 32, 4_KiB) : 0;
  std::uint64_t print = offset;
  const auto add = [&](std::uint64_t value) {
    print = (print ^ print >> 29 ^ value) * 0x9e3779b97f4a7c15;
  };
  add(0);
  add(bytes);
  for (std::uint64_t at = 0; at < bytes;) {
    const std::uint64_t column = at % copy.bytes;
    const std::uint64_t size = std::min(copy.bytes - column, samples ? 64 : bytes);
    const char* const row = static_cast<const char*>(copy.from) +
                            at / copy.bytes * std::max(copy.from_pitch, copy.bytes);
    add(std::hash<std::string_view>{}({row + column, size}));
    at += size + gap;
  }
  return print;
}

std::uint64_t fingerprint(const std::vector<std::span<const std::byte>>& parts,
                          std::uint64_t offset, Backend backend) {
  const bool samples = backend == Backend::cuda;
  std::uint64_t print = offset;
  for (std::size_t i = 0; i < parts.size(); i += samples ? divide_up(parts.size(), 32) : 1) {
    // A part begins with a header, which says little about its values.
    const auto part = samples ? parts[i].last(64) : parts[i];
    print = fingerprint({.from = part.data(), .bytes = part.size()}, print, backend);
  }
  return print;
}

}  // namespace sluice::detail
