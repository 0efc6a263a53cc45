#pragma once

#include <atomic>
#include <memory>

#include <sluice/graph/task_graph.hpp>
#include <sluice/pipeline/plan.hpp>
#include <sluice/pipeline/team.hpp>

#include "graph/executor.hpp"
#include "pipeline/runtime_state.hpp"

namespace sluice::detail {

/// What a `Plan` is a handle to: a pipeline or a task graph with its schedule.
class Runnable {
 public:
  explicit Runnable(std::shared_ptr<RuntimeState> shared) : runtime(std::move(shared)) {}
  virtual ~Runnable() = default;

  /// Plans again if the job, its memory or the length of a file has changed.
  virtual void refresh() {}
  virtual Result run(Executor& executor, const RunOptions& options) = 0;
  virtual PlanSummary summary() const = 0;
  /// The job, to be changed. Null for a graph.
  virtual PipelineSpec* edit() { return nullptr; }

  const std::shared_ptr<RuntimeState> runtime;
  std::atomic<bool> busy = false;
};

std::shared_ptr<Runnable> prepare_pipeline(std::shared_ptr<RuntimeState> runtime,
                                           const PipelineSpec& job, const Schedule& schedule);
/// This rank's part of the job.
std::shared_ptr<Runnable> prepare_share(std::shared_ptr<Team> team,
                                        std::shared_ptr<RuntimeState> runtime,
                                        const PipelineSpec& job, const Schedule& schedule);
std::shared_ptr<Runnable> prepare_graph(std::shared_ptr<RuntimeState> runtime,
                                        const GraphSpec& graph, const Schedule& schedule);

}  // namespace sluice::detail
