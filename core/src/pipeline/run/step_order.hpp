#pragma once

#include <cstdint>

#include "pipeline/analyse/pipeline_analysis.hpp"
#include "pipeline/run/span.hpp"

namespace sluice::detail {

/// The calls that a stage which iterates makes for one chunk: for which step, and for which items.
///
/// With a halo of one item and three steps, the chunk of items 4 to 7 is computed like this:
///
///     item      2 3 4 5 6 7 8 9           2 3 4 5 6 7 8 9
///     step 0    x x x x x x x x           . . . . x x x x
///     step 1      x x x x x x             . . . x x x x
///     step 2        x x x x                   x x x x
///               on its own                resuming; the chunk before has left the dots
///
/// A stage that resumes thus computes each value once, in a slanted front that moves through the
/// job. Two buffers are enough for all steps: a step overwrites the values of the step two before
/// it, but stays just behind those that the step between will read for the next chunk.
class StepOrder {
 public:
  /// The chunk has the items `own`, in a job of at least `length`.
  StepOrder(const PipelineAnalysis& analysis, std::size_t stage, Span own, std::uint64_t length);

  /// The present call. Its step counts from the first of this pass.
  std::uint64_t step() const { return step_; }
  Span items() const;
  bool is_last() const { return step_ == last_step_; }

  /// Goes on to the next call, unless this is the last.
  void advance();

 private:
  /// Where the present step ends if the last step ends at `front`.
  std::int64_t end_for(std::int64_t front) const;
  void begin_wave(std::int64_t first_step_end);
  void skip_empty_calls();

  TimeSteps steps_;
  Reach reach_;
  std::uint64_t last_step_;
  Span own_;
  std::int64_t length_;
  /// The front moves from `wave_.first` to `wave_.end` in one round of calls.
  Span wave_;
  std::uint64_t step_ = 0;
};

}  // namespace sluice::detail
