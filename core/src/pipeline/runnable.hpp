#pragma once

#include <atomic>
#include <memory>
#include <stop_token>
#include <vector>

#include <sluice/graph/task_graph.hpp>
#include <sluice/pipeline/plan.hpp>
#include <sluice/pipeline/team.hpp>

#include "pipeline/kept/kept_array.hpp"
#include "pipeline/runtime_state.hpp"

namespace sluice::detail {

/// What a `Plan` is a handle to: a pipeline or a task graph with its schedule.
class Runnable {
 public:
  explicit Runnable(std::shared_ptr<RuntimeState> shared) : runtime(std::move(shared)) {}
  virtual ~Runnable() = default;

  /// Plans again if the job, its memory or the length of a file has changed.
  virtual void refresh() {}
  virtual Result run(const std::stop_source& stop, const RunOptions& options) = 0;
  virtual PlanSummary summary() const = 0;
  /// The job, to be changed. Null for a graph.
  virtual PipelineSpec* edit() { return nullptr; }
  /// Gives a resident other values without planning again. False if that cannot be done.
  virtual bool replace_values(Id /*resident*/, const std::shared_ptr<const Bytes>& /*values*/) {
    return false;
  }
  /// To be kept for as long as a run lasts.
  virtual std::vector<KeptArray::Hold> hold_kept() const { return {}; }
  /// All that it uses, each once.
  virtual std::vector<std::shared_ptr<KeptArray>> kept_arrays() const { return {}; }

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
