#pragma once

#include <cstdint>
#include <deque>

#include <sluice/pipeline/plan.hpp>

#include "pipeline/run/chunk_copies.hpp"
#include "pipeline/run/sources.hpp"
#include "pipeline/run/stages.hpp"

namespace sluice::detail {

/// Unrolls one run of a pipeline into tasks, lazily. At most one chunk for each slot is open, and
/// as many more are in flight, so memory does not grow with the input.
///
/// It never thinks about hazards: it submits tasks in an order that would be right on one stream,
/// and the edges follow from their bytes.
class TaskFeeder {
 public:
  TaskFeeder(PreparedPipeline& plan, const RunOptions& options);

  Result run();

 private:
  /// A chunk whose tasks have all been submitted.
  struct Closed {
    /// The tasks of this chunk and of all earlier ones have ids below this.
    TaskId end;
    /// The run's items up to its end.
    std::uint64_t items;
    std::uint64_t bytes;
  };

  /// Submits the next tasks that can be known, and returns true once the run has no more.
  bool feed();
  const Action* next_action(std::size_t position) const;
  bool copies_twice(const OpenChunk& chunk) const;
  OpenChunk* next_ready();
  bool resume();
  bool may_open() const;
  bool retire(std::size_t keep);
  bool may_step(const OpenChunk& chunk);
  void open();
  bool advance(OpenChunk& chunk);
  bool perform(const Action& action, OpenChunk& chunk);

  PreparedPipeline& plan_;
  const RunOptions& options_;
  KeptCopies kept_;
  ChunkChannels channels_;
  Sources sources_;
  Residents residents_;
  Stages stages_;
  ChunkCopies copies_;
  std::deque<OpenChunk> open_;
  std::deque<Closed> closed_;
  std::uint64_t chunks_ = 0;
  /// The items of all chunks so far whose end is known.
  std::uint64_t items_ = 0;
  /// Where the latest chunk begins.
  std::uint64_t latest_first_ = 0;
  /// The steps that were taken since the task `before_steps_`.
  std::uint64_t steps_ = 0;
  TaskId before_steps_ = 0;
  bool all_submitted_ = false;
  Progress progress_;
};

}  // namespace sluice::detail
