#include "pipeline/run/chunk_channels.hpp"

#include <algorithm>
#include <cstring>

#include "pipeline/run/residents.hpp"

namespace sluice::detail {

std::uint64_t ChunkChannels::kept_end(std::uint64_t first) const {
  const PipelineAnalysis& analysis = plan_.analysis;
  const std::uint64_t job_end = analysis.first + *analysis.items;
  std::uint64_t end = std::min(first + plan_.settled.kept_chunk, job_end);
  for (const KeptUse& kept : plan_.memory.kept) {
    if (!kept.channel) continue;
    const ChannelSpec& spec = analysis.spec.channels[*kept.channel];
    const std::uint64_t until =
        kept_.kept_until(*kept.array, spec.items_in(first) * spec.item_bytes(), kept.use.reads());
    end = std::min(end, until / spec.item_bytes() * spec.every);
  }
  // Later chunks must still begin where they would have.
  return end == job_end ? end : end - (end - first) % plan_.settled.chunk;
}

void ChunkChannels::locate(OpenChunk& chunk) const {
  for (std::size_t i = 0; i < plan_.analysis.channels.size(); ++i) {
    if (std::byte* const first = in_place(i, chunk)) {
      chunk.in_place.resize(plan_.analysis.channels.size());
      chunk.in_place[i] = first;
    }
  }
}

std::byte* ChunkChannels::in_place(std::size_t index, const OpenChunk& chunk) const {
  const Place& place = plan_.footprint.channels[index].site.device.place;
  if (place.kind != Place::Kind::user_memory && place.kind != Place::Kind::kept) return nullptr;
  const ChannelAnalysis& channel = plan_.analysis.channels[index];
  const ChannelSpec& spec = plan_.analysis.spec.channels[index];
  const std::uint64_t item = spec.item_bytes();
  const Span held = span(index, chunk);
  const auto first = static_cast<std::uint64_t>(held.first);
  const auto end = static_cast<std::uint64_t>(held.end);
  std::byte* const data = place.kind == Place::Kind::kept
                              ? kept_.find(*place.kept, {first * item, end * item}, chunk.index)
                              : place.memory + first * item;
  if (data == nullptr) return nullptr;
  std::byte* const own = data + (spec.items_in(chunk.first) - first) * item;
  if (place.buffered == Place::Buffered::none) return own;

  const Span wanted = span_of(chunk.first, round_up(chunk.end, plan_.analysis.rates.period))
                          .at_rate(spec.every)
                          .widened(channel.need);
  const bool needs_edge = (channel.beyond.before != 0 && wanted.first < held.first) ||
                          (channel.beyond.after != 0 && wanted.end > held.end);
  const bool ends_in_granule =
      end == spec.items_in(chunk.known_length) && chunk.known_length % plan_.analysis.granule != 0;
  const bool aligned =
      reinterpret_cast<std::uintptr_t>(own) % buffer_alignment == 0 && !ends_in_granule;
  return !needs_edge && (channel.trusted || aligned) ? own : nullptr;
}

std::span<std::byte> ChunkChannels::bytes(std::size_t channel, Side side, const OpenChunk& chunk,
                                          Span items) const {
  const ChannelSpec& spec = plan_.analysis.spec.channels[channel];
  const std::uint64_t item = spec.item_bytes();
  const bool lies_there =
      side == Side::device && !chunk.in_place.empty() && chunk.in_place[channel] != nullptr;
  std::byte* const first =
      lies_there ? chunk.in_place[channel] +
                       (items.first - chunk.own(spec).first) * static_cast<std::int64_t>(item)
                 : plan_.slots.item(channel, side, chunk.index, chunk.first, items.first);
  return {first, items.size() * item};
}

Span ChunkChannels::carry(std::size_t channel, Side side, const OpenChunk& chunk, Role role) const {
  const Span all = span(channel, chunk);
  if (!plan_.footprint.channels[channel].site[side].place.carried || chunk.index == 0) return all;
  const ChannelSpec& spec = plan_.analysis.spec.channels[channel];
  const Span none = span_of(chunk.first, chunk.first).at_rate(spec.every);
  const Span shared =
      none.widened(plan_.analysis.channels[channel].need).within(spec.items_in(chunk.known_length));
  copy(bytes(channel, side, chunk, shared),
       plan_.slots.item(channel, side, chunk.index - 1, chunk.previous_first, shared.first), side,
       role, {"halo of " + spec.name, chunk.index});
  return {shared.end, all.end};
}

void ChunkChannels::copy(std::span<std::byte> to, const std::byte* from, Side side, Role role,
                         const Label& label) const {
  if (to.empty() || to.data() == from) return;
  if (side == Side::host) {
    return submit_on(side,
                     {.name = label.name,
                      .on_cpu = [=] { std::memmove(to.data(), from, to.size()); },
                      .accesses = {{from, to.size(), false}, writes(to)}},
                     *label.chunk, plan_);
  }
  // The two sides of one copy may not overlap, so each takes at most the distance between them.
  const std::uint64_t distance =
      reinterpret_cast<std::uintptr_t>(from) - reinterpret_cast<std::uintptr_t>(to.data());
  for (std::uint64_t done = 0; done < to.size();) {
    const std::uint64_t size = std::min(distance, to.size() - done);
    plan_.executor.submit(
        {label, CopyWork{plan_.stream(role, *label.chunk), {to.data() + done, from + done, size}}});
    done += size;
  }
}

}  // namespace sluice::detail
