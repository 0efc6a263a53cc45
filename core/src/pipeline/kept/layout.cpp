#include "pipeline/kept/layout.hpp"

#include <algorithm>

#include <sluice/units.hpp>

#include "pipeline/analyse/places.hpp"

namespace sluice::detail {
namespace {

using KeptPart = KeptLayout::Part;

/// Keeps the layout small, however small the chunks are.
constexpr std::uint64_t most_stripes = 1 << 16;

/// The first of a device's parts that ends after `byte`.
auto first_past(const std::vector<KeptPart>& parts, std::uint64_t byte) {
  return std::ranges::upper_bound(parts, byte, {},
                                  [](const KeptPart& part) { return part.range.end; });
}

KeptPart clipped(const KeptPart& part, ByteRange range) {
  const ByteRange both{std::max(part.range.first, range.first),
                       std::min(part.range.end, range.end)};
  return {both, part.device, part.offset + both.first - part.range.first};
}

}  // namespace

KeptLayout KeptLayout::replicated(std::uint64_t bytes, std::uint32_t devices) {
  KeptLayout layout;
  for (std::uint32_t device = 0; device < devices; ++device) layout.add(device, {0, bytes}, bytes);
  layout.kept_bytes_ = bytes;
  return layout;
}

KeptLayout KeptLayout::dealt(ByteRange range, std::uint64_t stripe, std::uint32_t devices,
                             std::uint64_t room) {
  KeptLayout layout;
  stripe *= std::max<std::uint64_t>(divide_up(divide_up(range.size(), stripe), most_stripes), 1);
  const std::uint64_t stripes = divide_up(range.size(), stripe);
  const std::uint64_t fitting = divide_up(room, stripe);
  for (std::uint32_t device = 0; device < devices && device < stripes; ++device) {
    const std::uint64_t own = divide_up(stripes - device, devices);
    const std::uint64_t kept = std::min(fitting, own);
    for (std::uint64_t i = 0; i < kept; ++i) {
      const std::uint64_t first = range.first + (i * own / kept * devices + device) * stripe;
      layout.add(device, {first, std::min(first + stripe, range.end)}, room);
    }
  }
  if (layout.kept_bytes_ != 0 && (devices > 1 || layout.kept_bytes_ < range.size()))
    layout.stripe_ = stripe;
  return layout;
}

/// Adds as much of `range` as there is room for.
void KeptLayout::add(std::uint32_t device, ByteRange range, std::uint64_t room) {
  parts_.resize(std::max<std::size_t>(parts_.size(), device + 1));
  block_bytes_.resize(parts_.size());
  std::vector<Part>& parts = parts_[device];
  const std::uint64_t used = block_bytes_[device];
  const std::uint64_t offset = used + (range.first - used) % buffer_alignment;
  if (offset >= room) return;
  // A cut falls on a multiple of the alignment, so that no reader is asked for part of a number.
  if (range.size() > room - offset)
    range.end = (range.first + room - offset) / buffer_alignment * buffer_alignment;
  if (range.end <= range.first) return;
  block_bytes_[device] = offset + range.size();
  kept_bytes_ += range.size();
  if (!parts.empty() && parts.back().range.end == range.first) {
    parts.back().range.end = range.end;
  } else {
    parts.push_back({range, device, offset});
  }
}

KeptPart KeptLayout::part_at(ByteRange range, std::uint32_t device) const {
  Part gap{range};
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    const std::vector<Part>& parts = parts_[(device + i) % parts_.size()];
    const auto next = first_past(parts, range.first);
    if (next == parts.end()) continue;
    if (next->range.first <= range.first) return clipped(*next, range);
    gap.range.end = std::min(gap.range.end, next->range.first);
  }
  return gap;
}

std::vector<KeptPart> KeptLayout::parts_in(ByteRange range) const {
  std::vector<Part> found;
  if (range.first >= range.end) return found;
  for (const std::vector<Part>& parts : parts_) {
    auto next = first_past(parts, range.first);
    for (; next != parts.end() && next->range.first < range.end; ++next)
      found.push_back(clipped(*next, range));
  }
  return found;
}

std::uint64_t KeptLayout::largest_block() const {
  return block_bytes_.empty() ? 0 : std::ranges::max(block_bytes_);
}

std::uint64_t KeptLayout::end() const {
  std::uint64_t last = 0;
  for (const std::vector<Part>& parts : parts_) {
    if (!parts.empty()) last = std::max(last, parts.back().range.end);
  }
  return last;
}

}  // namespace sluice::detail
