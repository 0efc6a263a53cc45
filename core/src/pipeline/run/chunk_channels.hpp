#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "pipeline/run/kept_copies.hpp"
#include "pipeline/run/open_chunk.hpp"

namespace sluice::detail {

/// Which items of each dense channel a chunk holds, and where they lie. A `Span` counts the
/// channel's own items here.
class ChunkChannels {
 public:
  ChunkChannels(PreparedPipeline& plan, const KeptCopies& kept) : plan_(plan), kept_(kept) {}

  /// Where a chunk that starts at `first` may end, if all its data is to be on the device already.
  std::uint64_t kept_end(std::uint64_t first) const;

  /// Once the chunk's end is known: finds the channels that it can use where they lie, though other
  /// chunks cannot.
  void locate(OpenChunk& chunk) const;

  /// The chunk's own items and the halo that the channel's readers need, within the job.
  Span span(std::size_t channel, const OpenChunk& chunk) const {
    return chunk.with(plan_.analysis.channels[channel].need, plan_.analysis.spec.channels[channel]);
  }

  std::span<std::byte> bytes(std::size_t channel, Side side, const OpenChunk& chunk,
                             Span items) const;

  /// For a carried channel, takes over the items that the chunk before has too. Returns the part of
  /// `span` that is then still missing.
  Span carry(std::size_t channel, Side side, const OpenChunk& chunk, Role role) const;

  /// Copies within one side. The two may overlap if `to` comes first.
  void copy(std::span<std::byte> to, const std::byte* from, Side side, Role role,
            const Label& label) const;

 private:
  std::byte* in_place(std::size_t channel, const OpenChunk& chunk) const;

  PreparedPipeline& plan_;
  const KeptCopies& kept_;
};

}  // namespace sluice::detail
