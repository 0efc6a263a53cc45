#pragma once

#include <cstddef>
#include <map>

#include "pipeline/run/chunk_channels.hpp"
#include "pipeline/run/residents.hpp"

namespace sluice::detail {

/// The stages and sinks of one run: turns each into tasks for a chunk.
class Stages {
 public:
  Stages(PreparedPipeline& plan, const ChunkChannels& channels, Residents& residents);

  /// Of a stage that iterates, this makes one call. `chunk.steps` is then set if more are to come.
  void apply(std::size_t stage, OpenChunk& chunk);

  /// Reads a ragged channel's total once its producer has ended; until then it returns false.
  /// Throws `InputError` on an overflow.
  bool count(std::size_t channel, OpenChunk& chunk);

  /// The run has succeeded.
  void finish();

 private:
  struct Call;

  void take_step(std::size_t stage, OpenChunk& chunk);
  void bind(const UseSpec& use, const OpenChunk& chunk, Call& call);
  void bind_dense(const UseSpec& use, std::size_t channel, const OpenChunk& chunk, Call& call);
  void bind_ragged(const UseSpec& use, const OpenChunk& chunk, Call& call);
  void submit(const OpenChunk& chunk, Call&& call);
  std::uint64_t capacity(std::size_t channel, const OpenChunk& chunk) const;

  PreparedPipeline& plan_;
  const ChunkChannels& channels_;
  Residents& residents_;
  std::map<const StageSpec*, Opened> sinks_;
};

}  // namespace sluice::detail
