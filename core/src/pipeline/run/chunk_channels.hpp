#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "pipeline/prepare/prepared_pipeline.hpp"
#include "pipeline/run/open_chunk.hpp"

namespace sluice::detail {

/// Which items of each dense channel a chunk holds, and where they lie.
class ChunkChannels {
 public:
  explicit ChunkChannels(PreparedPipeline& plan) : plan_(plan) {}

  /// The chunk's own items and the halo that the channel's readers need, within the job.
  Span span(std::size_t channel, const OpenChunk& chunk) const {
    return chunk.with(plan_.analysis.channels[channel].need);
  }

  std::span<std::byte> bytes(std::size_t channel, Side side, const OpenChunk& chunk,
                             Span items) const {
    return {plan_.slots.item(channel, side, chunk.index, chunk.first, items.first),
            items.size() * plan_.analysis.spec.channels[channel].item_bytes()};
  }

 private:
  PreparedPipeline& plan_;
};

}  // namespace sluice::detail
