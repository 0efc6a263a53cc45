#include "pipeline/footprint.hpp"

#include <algorithm>

namespace sluice::detail {
namespace {

std::uint64_t times(std::uint64_t a, std::uint64_t b) {
  return checked_product(a, b, "a chunk's memory");
}

Place reserve(std::uint64_t& end, std::uint64_t bytes) {
  const Place place{end, bytes};
  end = times(1, end + round_up(bytes, buffer_alignment));
  return place;
}

}  // namespace

Footprint::Footprint(const Flow& flow, const UserMemory& memory, const Shape& shape,
                     Backend backend)
    : channels(flow.channels.size()), residents(flow.residents.size()) {
  for (std::size_t i = 0; i < channels.size(); ++i) {
    const ChannelSpec& spec = flow.spec.channels[i];
    const ChannelFlow& channel = flow.channels[i];
    OfChannel& laid = channels[i];
    if (spec.ragged && (channel.input || (flow.lead && channel.producer == flow.lead))) {
      laid.capacity =
          std::max(times(shape.chunk, channel.typical), times(channel.longest, flow.granule));
    } else if (spec.ragged) {
      laid.capacity = times(
          spec.width, spec.per_value_of ? channels[*spec.per_value_of].capacity : shape.chunk);
      if (channel.home == Side::device)
        laid.total = reserve(slot_bytes.host, sizeof(std::uint64_t));
    }

    for (const Side side : both_sides) {
      if (!channel.on[side]) continue;
      Site& site = laid.site[side];
      site.in_place = memory.in_place(flow, i, side, shape.layout);
      if (spec.ragged) {
        site.values = reserve(slot_bytes[side], times(laid.capacity, spec.value.bytes));
        if (channel.viewed[side] || channel.input)
          site.offsets = reserve(slot_bytes[side], times(shape.chunk + 1, sizeof(std::uint64_t)));
      } else if (site.in_place == nullptr) {
        site.lead = round_up(times(channel.room.before, spec.item_bytes()), buffer_alignment);
        site.values = reserve(
            slot_bytes[side],
            times(1, site.lead + times(shape.chunk + channel.room.after, spec.item_bytes())));
      }
    }
  }

  for (std::size_t i = 0; i < residents.size(); ++i) {
    const ResidentFlow& resident = flow.residents[i];
    const std::uint64_t size = flow.spec.residents[i].initial->size();
    if (size <= most_pinned_state) residents[i].values.host = reserve(shared_bytes.host, size);
    if (resident.partial) {
      const std::uint64_t partial = times(size, resident.partial->copies);
      if (resident.on.device) residents[i].partial.device = reserve(slot_bytes.device, partial);
      if (partial <= most_pinned_state)
        residents[i].partial.host = reserve(slot_bytes.host, partial);
    } else if (resident.on.device) {
      residents[i].values.device = reserve(shared_bytes.device, size);
    }
  }

  most_items = shape.chunk + flow.halo.before + flow.halo.after;
  if (flow.length) most_items = std::clamp<std::uint64_t>(*flow.length, 1, most_items);
  if (backend == Backend::cuda) {
    for (const ResourceSpec& resource : flow.spec.resources) {
      workspaces.push_back(reserve(shared_bytes.device, times(1, resource.bytes(most_items))));
      const std::uint64_t others = shape.streams - 1;
      reserve(shared_bytes.device,
              times(others, round_up(workspaces.back().bytes, buffer_alignment)));
    }
  }

  bytes.device = shared_bytes.device + times(slot_bytes.device, shape.depth);
  bytes.host = shared_bytes.host + times(slot_bytes.host, shape.slots());
}

}  // namespace sluice::detail
