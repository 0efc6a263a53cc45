#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "graph/executor.hpp"

namespace sluice::detail {

/// Turns the runs of one prepared plan into launches of a CUDA Graph, from its second run on.
///
/// Every run still feeds all of its tasks, so that the planner does on the host what it always
/// does. But it does that while the graph is running, and the device's tasks are dropped, since the
/// graph has them already. Brief host tasks, such as merging a total, run after the graph.
class CudaGraphCache {
 public:
  /// All that decides a run's tasks, beyond the prepared plan: which bytes are kept, and where.
  /// Runs with equal keys have equal tasks.
  using Key = std::vector<std::uint64_t>;

  /// `wanted` is `Schedule::cuda_graph`. A plan on several devices never gets a graph.
  CudaGraphCache(const Placement& placement, std::optional<bool> wanted)
      : stream_(placement[placement.stream(Role::compute, 0, 0)]),
        wanted_(placement.devices() > 1 ? false : wanted) {}

  /// Does what `executor.run(feed)` does, and says whether that was by a graph. It never is if the
  /// caller `watches` tasks end, to report progress.
  bool run(Executor& executor, const std::function<bool()>& feed, const Key& key, bool watches);

 private:
  bool suits(const TaskTally& tally) const;
  void forget();
  bool build_and_run(Executor& executor, const std::function<bool()>& feed);
  void launch(Executor& executor, const std::function<std::vector<Task>()>& host_tasks);

  const Stream& stream_;
  std::optional<bool> wanted_;
  /// The key of the last run that would suit a graph, and its graph once that is built.
  std::optional<Key> key_;
  std::unique_ptr<CudaGraph> graph_;
  /// That of a run in which the device turned out to wait for a host task.
  std::optional<Key> unfit_key_;
};

}  // namespace sluice::detail
