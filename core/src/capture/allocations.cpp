#include "capture/allocations.hpp"

#include <algorithm>
#include <utility>

namespace sluice::capture {

Allocations::Live::const_iterator Allocations::holder_of(std::uint64_t address) const {
  auto holder = live_.upper_bound(address);
  if (holder == live_.begin()) return live_.end();
  --holder;
  return address - holder->first < holder->second.bytes ? holder : live_.end();
}

void Allocations::add(const Call& call, Memory memory, std::string name) {
  // Whatever was in this range has gone, though no call may have said so.
  if (const auto holder = holder_of(call.address); holder != live_.end()) live_.erase(holder);
  auto next = live_.lower_bound(call.address);
  while (next != live_.end() && next->first - call.address < call.bytes) next = live_.erase(next);

  live_[call.address] = {call.bytes, call.device, static_cast<std::uint32_t>(buffers_.size())};
  buffers_.push_back({std::move(name), memory, next_address_, call.bytes});
  next_address_ += call.bytes;
}

const Allocations::Allocation* Allocations::find(std::uint64_t address) const {
  const auto holder = holder_of(address);
  return holder != live_.end() ? &holder->second : nullptr;
}

Memory Allocations::memory_at(std::uint64_t address) const {
  const Allocation* const allocation = find(address);
  return allocation != nullptr ? buffers_[allocation->buffer].memory : Memory::pageable;
}

TracedAccess Allocations::access(std::uint64_t address, std::uint64_t bytes, bool writes) const {
  const auto holder = holder_of(address);
  if (holder == live_.end()) return {address, bytes, writes};
  const auto& [start, allocation] = *holder;
  return {buffers_[allocation.buffer].address + (address - start),
          std::min(bytes, allocation.bytes - (address - start)), writes, allocation.buffer};
}

void Allocations::add_accesses(const std::vector<Region>& regions, bool writes,
                               std::vector<TracedAccess>& to) {
  for (Region region : regions) {
    if (region.rows == 0 || region.bytes == 0) continue;
    if (region.pitch == region.bytes) region.bytes *= std::exchange(region.rows, 1);
    if (region.rows - 1 > rows_left_) {
      region.rows = 1;
      ++shortened_regions_;
    }
    rows_left_ -= region.rows - 1;
    for (std::uint64_t row = 0; row < region.rows; ++row)
      to.push_back(access(region.address + row * region.pitch, region.bytes, writes));
  }
}

}  // namespace sluice::capture
