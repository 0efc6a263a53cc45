#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "graph/placement.hpp"
#include "pipeline/prepare/footprint.hpp"

namespace sluice::detail {

/// One thing that happens to every chunk.
struct Action {
  enum class Kind {
    /// Source `index` fills its channels.
    read,
    /// The host learns from the lead where the chunk ends.
    size,
    /// Input `index` is brought to `side`.
    load,
    /// Channel `index` is brought to `side` from the other.
    move,
    /// Stage or sink `index` is applied.
    apply,
    /// The host learns how many values ragged channel `index` has.
    count,
    /// Output `index` is written.
    store,
  };

  Kind kind;
  std::size_t index;
  Side side;
  /// The pass of the breadth-first layout that it belongs to.
  Role pass;
  /// The index of the action that the previous chunk must have done before this chunk does this
  /// one. That is this same action, or for a stage that uses carried state, the last stage to use
  /// that state.
  std::size_t follows;

  /// Whether it needs the result of a task, so that the chunk's later actions must wait for that
  /// task.
  bool waits() const { return kind == Kind::size || kind == Kind::count; }
};

/// What happens to every chunk, in order.
std::vector<Action> actions_of(const PipelineAnalysis& analysis, const Footprint& footprint);

/// One line for each action that moves or computes something.
std::vector<std::string> describe(const std::vector<Action>& actions,
                                  const PipelineAnalysis& analysis, const UserMemory& memory,
                                  const SettledSchedule& settled, const Footprint& footprint);

}  // namespace sluice::detail
