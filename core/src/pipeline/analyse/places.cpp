#include "pipeline/analyse/places.hpp"

#include <numeric>

#include "pipeline/kept/kept_array.hpp"

namespace sluice::detail {
namespace {

/// An input or an output that holds all of a channel.
struct Holder {
  std::optional<Memory> kind;
  const void* memory;
  std::uint64_t pitch;
  KeptArray* kept;
};

/// Those that stages could work on, were they within reach.
std::vector<Holder> holders_of(const PipelineAnalysis& analysis, const UserMemory& memory,
                               std::size_t index, Side side) {
  const ChannelAnalysis& channel = analysis.channels[index];
  if (analysis.spec.channels[index].ragged) return {};
  if (channel.input) {
    // Only a copy keeps an input apart from the output that overwrites it.
    if (memory.overwritten[*channel.input]) return {};
    const InputSpec& input = analysis.spec.inputs[*channel.input];
    return {{memory.inputs[*channel.input], input.source.memory, input.pitch, input.kept.get()}};
  }
  // Neighbouring chunks would both write a halo. In a job with a lead, an output may turn out too
  // short.
  if (channel.room.any() || analysis.lead || (channel.on.device && channel.on.host)) return {};
  std::vector<Holder> holders;
  for (std::size_t i = 0; i < memory.outputs.size(); ++i) {
    const OutputSpec& output = analysis.spec.outputs[i];
    // A source would write before the input there has been read.
    if (output.on != On::channel || output.index != index ||
        (side == Side::host && memory.overwrites[i]))
      continue;
    holders.push_back({memory.outputs[i], output.sink.memory, output.pitch, output.kept.get()});
  }
  return holders;
}

/// Whether every chunk can be used where it lies, given that item 0 is at `address`.
bool suits_every_chunk(const PipelineAnalysis& analysis, std::size_t index, std::uintptr_t address,
                       const Chunking& chunking) {
  const ChannelAnalysis& channel = analysis.channels[index];
  const ChannelSpec& spec = analysis.spec.channels[index];
  const auto bytes = [&](std::uint64_t items) { return spec.items_in(items) * spec.item_bytes(); };
  // A library may work on a whole granule where the job ends within one. A slot has room for that.
  const bool aligned = (address + bytes(analysis.first)) % buffer_alignment == 0 &&
                       bytes(chunking.multiple) % buffer_alignment == 0 &&
                       *analysis.length % analysis.granule == 0;
  return !channel.beyond.any() && (channel.trusted || aligned);
}

/// Whether the one device in use has all that the run reads or writes of the array.
bool holds_all(const PipelineAnalysis& analysis, std::size_t index, const KeptArray& array,
               const Chunking& chunking) {
  const auto layout = array.layout();
  if (!layout || chunking.devices > 1) return false;
  const ByteRange all = bytes_of_run(analysis, index, analysis.channels[index].need);
  const KeptLayout::Part part = layout->part_at(all, 0);
  return part.device == 0U && part.range.end == all.end;
}

Place place_in(const Holder& holder, const PipelineAnalysis& analysis, const UserMemory& memory,
               std::size_t index, Side side, const Chunking& chunking) {
  using enum Place::Buffered;
  const ChannelAnalysis& channel = analysis.channels[index];
  if (holder.kept != nullptr && side == Side::device && holder.kind != Memory::device) {
    const bool whole = holds_all(analysis, index, *holder.kept, chunking);
    // The rest of a halo would be uploaded again for each chunk.
    if (!whole && analysis.carries_halos && channel.need.any()) return {};
    const bool suits = suits_every_chunk(analysis, index, 0, chunking);
    return {.kind = Place::Kind::kept,
            .buffered = suits && whole                 ? none
                        : suits && !channel.need.any() ? unkept
                                                       : any,
            .kept = holder.kept};
  }

  if (!holder.kind || holder.pitch != 0) return {};
  Place place{.kind = Place::Kind::user_memory,
              .memory = static_cast<std::byte*>(const_cast<void*>(holder.memory))};
  if (holder.kind == Memory::device) {
    if (side == Side::host || memory.backend.devices().size() > 1 ||
        !memory.backend.kernels_reach(place.memory))
      return {};
    const auto address = reinterpret_cast<std::uintptr_t>(place.memory);
    place.buffered = suits_every_chunk(analysis, index, address, chunking) ? none : any;
    return place;
  }
  // Host memory serves only where each value is touched once.
  if (channel.room.any() || channel.beyond.any() || (!channel.input && channel.readers != 1))
    return {};
  const bool reached = side == Side::host
                           ? holder.kind == Memory::pageable || holder.kind == Memory::pinned
                           : holder.kind == Memory::pinned && channel.elementwise &&
                                 chunking.zero_copy && memory.backend.kernels_reach(place.memory);
  return reached ? place : Place{};
}

}  // namespace

Place place_of(const PipelineAnalysis& analysis, const UserMemory& memory, std::size_t index,
               Side side, const Chunking& chunking) {
  const ChannelAnalysis& channel = analysis.channels[index];
  if (!channel.on[side]) return {};
  for (const Holder& holder : holders_of(analysis, memory, index, side)) {
    const Place place = place_in(holder, analysis, memory, index, side, chunking);
    if (place.kind != Place::Kind::nowhere) return place;
  }
  const bool overwritten = channel.input && memory.overwritten[*channel.input];
  const bool copied_in = channel.input || side != channel.home;
  return {.kind = Place::Kind::slot,
          .buffered = Place::Buffered::any,
          .carried = channel.resumed || (overwritten && channel.need.before != 0) ||
                     (analysis.carries_halos && copied_in && channel.need.any())};
}

std::uint64_t aligned_multiple(const PipelineAnalysis& analysis, const UserMemory& memory) {
  std::uint64_t multiple = analysis.granule;
  for (std::size_t i = 0; i < analysis.channels.size(); ++i) {
    if (analysis.channels[i].trusted) continue;
    const Place::Kind kind = place_of(analysis, memory, i, Side::device, {}).kind;
    if (kind != Place::Kind::user_memory && kind != Place::Kind::kept) continue;
    const ChannelSpec& spec = analysis.spec.channels[i];
    const std::uint64_t items = buffer_alignment / std::gcd(buffer_alignment, spec.item_bytes());
    multiple = std::lcm(multiple, items * spec.every);
  }
  return multiple;
}

}  // namespace sluice::detail
