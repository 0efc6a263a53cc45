#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "pipeline/prepare/prepared_pipeline.hpp"
#include "pipeline/run/open_chunk.hpp"

namespace sluice::detail {

/// The sources of one run. Each is read once, in order, so the items that two chunks share as a
/// halo, and those that were read beyond a chunk's end, are carried from one slot to the next.
class Sources {
 public:
  explicit Sources(PreparedPipeline& plan);

  void read(std::size_t stage, OpenChunk& chunk);

  /// Sets where the chunk ends once the lead's read has ended; until then it returns false.
  bool size(OpenChunk& chunk);

  /// The job's length, once that is certain.
  std::optional<std::uint64_t> length() const { return length_; }

  /// After the last chunk: checks that no source has more.
  void finish();

 private:
  struct State {
    Opened opened;
    /// The job's items that it has delivered, or will have once the submitted reads have ended.
    std::uint64_t delivered = 0;
    /// It has returned 0. Only its own thread uses this.
    bool ran_out = false;
  };

  struct Request;
  void deliver(const Request& request, State& state);
  /// The lead has delivered up to the job's item `end`, and is `dry` if it was asked for more.
  void note_lead(std::uint64_t end, bool dry);
  void check_ended(std::size_t stage, State& state) const;

  PreparedPipeline& plan_;
  std::map<std::size_t, State> states_;
  std::optional<std::uint64_t> length_;

  /// The lead's read that is under way, the item at which that read stopped, and whether the lead
  /// has run out. The lead's thread writes the last two.
  TaskId lead_task_ = 0;
  std::uint64_t lead_end_ = 0;
  bool lead_dry_ = false;
};

}  // namespace sluice::detail
