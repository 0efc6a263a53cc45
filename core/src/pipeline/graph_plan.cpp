#include "graph/placed_graph.hpp"
#include "pipeline/choice.hpp"
#include "pipeline/runnable.hpp"

namespace sluice::detail {
namespace {

Schedule settle(Schedule schedule) {
  check(schedule);
  schedule.staging = schedule.staging.value_or(schedule.layout != Layout::sync);
  schedule.layout =
      schedule.layout.value_or(schedule.streams ? Layout::depth_first : Layout::engines);
  if (by_chunk(*schedule.layout)) {
    schedule.streams = schedule.streams.value_or(schedule.depth.value_or(4));
  }
  return schedule;
}

class GraphPlan final : public Runnable {
 public:
  GraphPlan(std::shared_ptr<Resources> shared, const GraphSpec& spec, const Schedule& schedule)
      : Runnable(std::move(shared)),
        schedule_(settle(schedule)),
        graph_(spec,
               {*schedule_.layout, schedule_.streams.value_or(1), *schedule_.staging,
                schedule_.pinned_memory.value_or(default_pinned_budget)},
               *resources) {}

  Result run(Executor& executor, const RunOptions& options) override {
    const auto progress = [&](std::uint64_t tasks, std::uint64_t bytes) {
      if (options.progress) options.progress({tasks, graph_.tasks(), bytes});
    };
    return {.items = graph_.tasks(), .output_bytes = graph_.run(executor, progress)};
  }

  PlanSummary summary() const override {
    return {.schedule = schedule_,
            .items = graph_.tasks(),
            .devices = graph_.devices(),
            .pinned_bytes = graph_.ring_bytes(),
            .steps = graph_.describe(),
            .is_graph = true};
  }

 private:
  const Schedule schedule_;
  PlacedGraph graph_;
};

}  // namespace

std::shared_ptr<Runnable> plan_graph(std::shared_ptr<Resources> resources, const GraphSpec& graph,
                                     const Schedule& schedule) {
  return std::make_shared<GraphPlan>(std::move(resources), graph, schedule);
}

}  // namespace sluice::detail
