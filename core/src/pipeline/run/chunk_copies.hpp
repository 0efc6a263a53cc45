#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "pipeline/run/chunk_channels.hpp"
#include "pipeline/run/residents.hpp"

namespace sluice::detail {

/// The inputs and outputs of one run, and the copies of a chunk between them and its slot.
class ChunkCopies {
 public:
  ChunkCopies(PreparedPipeline& plan, const ChunkChannels& channels, KeptCopies& kept);

  void load(std::size_t input, Side side, OpenChunk& chunk);
  void move(std::size_t channel, Side to, OpenChunk& chunk);
  void store(std::size_t output, Side side, OpenChunk& chunk);
  /// After the last chunk.
  void store_residents(Residents& residents);

  /// Once all tasks have ended: throws `InputError` if an output was too small.
  void check_room() const;
  /// Commits the outputs and returns their bytes.
  std::vector<std::uint64_t> finish(std::uint64_t items);

 private:
  struct Input {
    Endpoint values;
    Endpoint offsets;
  };
  struct Output {
    std::string name;
    Endpoint endpoint;
    /// The bytes written so far, including any that it had no room for.
    std::uint64_t bytes = 0;
  };

  const Endpoint& endpoint_of(std::size_t output) const;
  void read(std::byte* to, std::size_t input, const Region& region, Side side, OpenChunk& chunk);
  void label(Recorder& recorder) const;
  [[noreturn]] void throw_overflow(std::size_t output, bool final) const;

  PreparedPipeline& plan_;
  const ChunkChannels& channels_;
  KeptCopies& kept_;
  std::vector<Input> inputs_;
  std::vector<Output> outputs_;
};

}  // namespace sluice::detail
