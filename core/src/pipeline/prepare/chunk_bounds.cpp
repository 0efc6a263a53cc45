#include "pipeline/prepare/chunk_bounds.hpp"

#include <algorithm>

namespace sluice::detail {

std::uint64_t chunk_end(const PipelineAnalysis& analysis, const SettledSchedule& settled,
                        const Footprint& footprint, std::uint64_t first) {
  const std::uint64_t done = first - analysis.first;
  const std::uint64_t left = *analysis.items - done;
  std::uint64_t size = settled.chunk;
  if (settled.ramp) {
    // At the job's start, each chunk about doubles the items done so far. At its end, each chunk
    // takes half of the items that are left.
    const std::uint64_t least = settled.least_chunk;
    const std::uint64_t ramped =
        std::min(done / settled.devices, left / 2 / settled.devices) / least * least;
    size = round_up(std::clamp(ramped, least, settled.chunk), analysis.granule);
  }
  std::uint64_t end = first + std::min(size, left);
  // The records of a ragged input may fill the slot before the chunk has all its items.
  for (const InputSpec& input : analysis.spec.inputs) {
    if (input.offsets.empty()) continue;
    const ChannelSpec& channel = analysis.spec.channels[input.channel];
    const auto offsets =
        input.offsets.first(channel.items_in(end) + 1).subspan(channel.items_in(first));
    const auto past = std::ranges::upper_bound(
        offsets, offsets.front() + footprint.channels[input.channel].capacity);
    const auto fits =
        first + static_cast<std::uint64_t>(past - offsets.begin() - 1) * channel.every;
    if (fits < end) end = fits - fits % analysis.granule;
  }
  return end;
}

std::optional<std::uint64_t> count_chunks(const PipelineAnalysis& analysis,
                                          const SettledSchedule& settled,
                                          const Footprint& footprint) {
  if (analysis.lead) return {};
  const bool ragged = std::ranges::any_of(
      analysis.spec.inputs, [](const InputSpec& input) { return !input.offsets.empty(); });
  const std::uint64_t end = analysis.first + *analysis.items;
  std::uint64_t chunks = 0;
  for (std::uint64_t first = analysis.first; first < end;) {
    const std::uint64_t size = chunk_end(analysis, settled, footprint, first) - first;
    // Between the ramps all chunks have the full size, and there may be billions. So count them in
    // one step, less four for each device, which is more than the ramp down takes up.
    const std::uint64_t whole = size == settled.chunk && !ragged ? (end - first) / size : 0;
    const std::uint64_t alike =
        std::max<std::uint64_t>(whole, 4 * settled.devices + 1) - 4 * settled.devices;
    chunks += alike;
    first += alike * size;
  }
  return chunks;
}

}  // namespace sluice::detail
