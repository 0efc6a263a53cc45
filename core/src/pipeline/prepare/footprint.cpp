#include "pipeline/prepare/footprint.hpp"

#include <algorithm>

namespace sluice::detail {
namespace {

std::uint64_t times(std::uint64_t a, std::uint64_t b) {
  return checked_product(a, b, "a chunk's memory");
}

BlockRange reserve(std::uint64_t& end, std::uint64_t bytes) {
  const BlockRange range{end, bytes};
  end = times(1, end + round_up(bytes, buffer_alignment));
  return range;
}

}  // namespace

Footprint::Footprint(const PipelineAnalysis& analysis, const UserMemory& memory,
                     const SettledSchedule& settled, Backend backend)
    : channels(analysis.channels.size()), residents(analysis.residents.size()) {
  for (std::size_t i = 0; i < channels.size(); ++i) {
    const ChannelSpec& spec = analysis.spec.channels[i];
    const ChannelAnalysis& channel = analysis.channels[i];
    OfChannel& laid = channels[i];
    if (spec.ragged && (channel.input || (analysis.lead && channel.producer == analysis.lead))) {
      laid.capacity =
          std::max(times(settled.chunk, channel.typical), times(channel.longest, analysis.granule));
    } else if (spec.ragged) {
      laid.capacity = times(
          spec.width, spec.per_value_of ? channels[*spec.per_value_of].capacity : settled.chunk);
      if (channel.home == Side::device)
        laid.total = reserve(slot_bytes.host, sizeof(std::uint64_t));
    }

    for (const Side side : both_sides) {
      if (!channel.on[side]) continue;
      Site& site = laid.site[side];
      site.place = place_of(analysis, memory, i, side, settled.layout == Layout::zero_copy);
      if (spec.ragged) {
        site.values = reserve(slot_bytes[side], times(laid.capacity, spec.value.bytes));
        if (channel.viewed[side] || channel.input)
          site.offsets = reserve(slot_bytes[side],
                                 times(spec.records(settled.chunk) + 1, sizeof(std::uint64_t)));
      } else if (site.place.kind == Place::Kind::slot) {
        site.first_item_offset =
            round_up(times(channel.room.before, spec.item_bytes()), buffer_alignment);
        site.values =
            reserve(slot_bytes[side],
                    times(1, site.first_item_offset +
                                 times(settled.chunk + channel.room.after, spec.item_bytes())));
      }
    }
  }

  for (std::size_t i = 0; i < residents.size(); ++i) {
    const ResidentAnalysis& resident = analysis.residents[i];
    const std::uint64_t size = analysis.spec.residents[i].initial->size();
    if (size <= most_pinned_state) residents[i].values.host = reserve(shared_bytes.host, size);
    if (resident.slot_copy) {
      const std::uint64_t copy_bytes = times(size, resident.slot_copy->copies);
      BySide<BlockRange>& copy = residents[i].slot_copy;
      if (resident.on.device) copy.device = reserve(slot_bytes.device, copy_bytes);
      // The host merges partials, so those of the device come down to it.
      if ((resident.on.host || resident.accumulated()) && copy_bytes <= most_pinned_state)
        copy.host = reserve(slot_bytes.host, copy_bytes);
    } else if (resident.on.device) {
      residents[i].values.device = reserve(shared_bytes.device, size);
    }
  }

  most_items = settled.chunk + analysis.halo.before + analysis.halo.after;
  if (analysis.length) most_items = std::clamp<std::uint64_t>(*analysis.length, 1, most_items);
  if (backend == Backend::cuda) {
    for (const ResourceSpec& resource : analysis.spec.resources) {
      workspaces.push_back(reserve(shared_bytes.device, times(1, resource.bytes(most_items))));
      const std::uint64_t others = settled.streams - 1;
      reserve(shared_bytes.device,
              times(others, round_up(workspaces.back().bytes, buffer_alignment)));
    }
  }

  bytes.device = shared_bytes.device + times(slot_bytes.device, settled.depth);
  bytes.host = shared_bytes.host + times(slot_bytes.host, settled.slots());
}

}  // namespace sluice::detail
