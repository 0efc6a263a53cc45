#include "pipeline/prepare/footprint.hpp"

#include <algorithm>
#include <numeric>

#include "pipeline/prepare/shared_buffers.hpp"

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

Chunking chunking_of(const PipelineAnalysis& analysis, const SettledSchedule& settled) {
  Chunking chunking{settled.layout == Layout::zero_copy, settled.devices, analysis.granule};
  const bool ragged = std::ranges::any_of(
      analysis.spec.inputs, [](const InputSpec& input) { return !input.offsets.empty(); });
  if (analysis.lead || ragged) return chunking;
  if (settled.chunk >= *analysis.items) {
    chunking.multiple = 0;
  } else if (!settled.ramp) {
    chunking.multiple = settled.chunk;
  } else if (settled.least_chunk % analysis.granule == 0) {
    chunking.multiple = std::gcd(settled.chunk, settled.least_chunk);
  }
  return chunking;
}

/// The items that a buffer needs before a chunk's first own item, and from that one on. A halo
/// takes no more room than the job and its edge rules fill.
Reach room_for(const PipelineAnalysis& analysis, std::size_t index, std::uint64_t job_items,
               bool one_chunk) {
  const ChannelSpec& spec = analysis.spec.channels[index];
  const ChannelAnalysis& channel = analysis.channels[index];
  const std::uint64_t chunk = spec.items_in(job_items);
  const Reach room{channel.room.before, chunk + channel.room.after};
  if (analysis.lead) return room;
  const std::uint64_t last_first = analysis.first + (one_chunk ? 0 : *analysis.items);
  const std::uint64_t rest = round_up(*analysis.length, analysis.granule) - analysis.first;
  return {std::min(room.before, spec.items_in(last_first) + channel.beyond.before),
          std::max(chunk, std::min(room.after, spec.items_in(rest) + channel.beyond.after))};
}

/// The most items, halo included, that a stage which uses the resource gets in one call.
std::uint64_t most_items_for(std::size_t resource, const PipelineAnalysis& analysis,
                             const SettledSchedule& settled) {
  std::uint64_t items =
      std::max(settled.chunk, settled.kept_chunk) + analysis.halo.before + analysis.halo.after;
  if (analysis.length) items = std::clamp<std::uint64_t>(*analysis.length, 1, items);
  std::uint64_t every = analysis.rates.period;
  for (std::size_t i = 0; i < analysis.spec.stages.size(); ++i) {
    for (const UseSpec& use : analysis.spec.stages[i].uses) {
      if (use.on == On::resource && use.id.index == resource)
        every = std::min(every, analysis.stage_rates[i].every);
    }
  }
  return divide_up(items, every);
}

}  // namespace

Footprint::Footprint(const PipelineAnalysis& analysis, const UserMemory& memory,
                     const SettledSchedule& settled)
    : channels(analysis.channels.size()), residents(analysis.residents.size()) {
  for (std::size_t i = 0; i < channels.size(); ++i) {
    const ChannelSpec& spec = analysis.spec.channels[i];
    const ChannelAnalysis& channel = analysis.channels[i];
    const std::uint64_t chunk = spec.items_in(settled.chunk);
    OfChannel& laid = channels[i];
    if (spec.ragged && (channel.input || (analysis.lead && channel.producer == analysis.lead))) {
      laid.capacity = std::max(times(chunk, channel.typical),
                               times(channel.longest, spec.items_in(analysis.granule)));
    } else if (spec.ragged) {
      laid.capacity =
          times(spec.width, spec.per_value_of ? channels[*spec.per_value_of].capacity : chunk);
      if (channel.home == Side::device)
        laid.total = reserve(slot_bytes.host, sizeof(std::uint64_t));
    }
  }
  for (const Side side : both_sides) lay_out_channels(analysis, memory, settled, side);
  lay_out_residents(analysis);

  if (memory.backend.kind() == Backend::cuda) {
    for (const ResourceSpec& resource : analysis.spec.resources) {
      most_items.push_back(most_items_for(most_items.size(), analysis, settled));
      workspaces.push_back(
          reserve(shared_bytes.device, times(1, resource.bytes(most_items.back()))));
      const std::uint64_t others = settled.streams - 1;
      reserve(shared_bytes.device,
              times(others, round_up(workspaces.back().bytes, buffer_alignment)));
    }
  }

  bytes.device = shared_bytes.device + times(slot_bytes.device, settled.depth);
  bytes.host = shared_bytes.host + times(slot_bytes.host, settled.slots());
}

void Footprint::lay_out_channels(const PipelineAnalysis& analysis, const UserMemory& memory,
                                 const SettledSchedule& settled, Side side) {
  const Chunking chunking = chunking_of(analysis, settled);
  std::vector<Place> places;
  places.reserve(channels.size());
  for (std::size_t i = 0; i < channels.size(); ++i) {
    const ChannelSpec& spec = analysis.spec.channels[i];
    const ChannelAnalysis& channel = analysis.channels[i];
    Site& site = channels[i].site[side];
    site.place = places.emplace_back(place_of(analysis, memory, i, side, chunking));
    if (site.place.buffered == Place::Buffered::none) continue;
    if (spec.ragged) {
      site.values.bytes = times(channels[i].capacity, spec.value.bytes);
      if (channel.viewed[side] || channel.input)
        site.offsets =
            reserve(slot_bytes[side],
                    times(spec.records(spec.items_in(settled.chunk)) + 1, sizeof(std::uint64_t)));
      continue;
    }
    const bool takes_kept_chunks = site.place.buffered == Place::Buffered::any;
    const std::uint64_t chunk = std::max(settled.chunk, takes_kept_chunks ? settled.kept_chunk : 0);
    const Reach room = room_for(analysis, i, chunk, chunking.multiple == 0);
    site.first_item_offset = round_up(times(room.before, spec.item_bytes()), buffer_alignment);
    site.values.bytes = times(1, site.first_item_offset + times(room.after, spec.item_bytes()));
    // Chunks take their steps one after another, so one buffer serves them all.
    if (channel.resumed) site.values = reserve(shared_bytes[side], site.values.bytes);
  }

  buffers[side] = share_buffers(analysis, side, places);
  for (const std::vector<std::size_t>& sharing : buffers[side]) {
    std::uint64_t largest = 0;
    for (const std::size_t i : sharing)
      largest = std::max(largest, channels[i].site[side].values.bytes);
    const BlockRange buffer = reserve(slot_bytes[side], largest);
    for (const std::size_t i : sharing) channels[i].site[side].values.offset = buffer.offset;
  }
}

void Footprint::lay_out_residents(const PipelineAnalysis& analysis) {
  for (std::size_t i = 0; i < residents.size(); ++i) {
    const ResidentAnalysis& resident = analysis.residents[i];
    if (analysis.spec.residents[i].kept) continue;
    const std::uint64_t size = analysis.spec.residents[i].bytes();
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
}

}  // namespace sluice::detail
