#include "graph/placed_graph.hpp"
#include "pipeline/prepare/automatic_schedule.hpp"
#include "pipeline/runnable.hpp"

namespace sluice::detail {
namespace {

Schedule with_graph_defaults(Schedule schedule) {
  check(schedule);
  schedule.staging = schedule.staging.value_or(schedule.layout != Layout::sync);
  schedule.layout =
      schedule.layout.value_or(schedule.streams ? Layout::depth_first : Layout::engines);
  if (by_chunk(*schedule.layout)) {
    schedule.streams = schedule.streams.value_or(schedule.depth.value_or(4));
  }
  return schedule;
}

const char* why_this_graph_layout(const Schedule& asked) {
  if (asked.layout) return "the graph's tasks are given, and the layout is as asked";
  return asked.streams ? "each chain of the graph's tasks takes one of the streams asked for"
                       : "a stream per engine lets the graph's copies and kernels overlap";
}

class RunnableGraph final : public Runnable {
 public:
  RunnableGraph(std::shared_ptr<RuntimeState> shared, const GraphSpec& spec,
                const Schedule& schedule)
      : Runnable(std::move(shared)),
        schedule_(with_graph_defaults(schedule)),
        reason_(why_this_graph_layout(schedule)),
        graph_(spec,
               {*schedule_.layout, schedule_.streams.value_or(1), *schedule_.staging,
                schedule_.pinned_memory.value_or(default_pinned_budget), schedule_.cuda_graph},
               *runtime) {}

  Result run(const std::stop_source& stop, const RunOptions& options) override {
    std::function<void(std::uint64_t, std::uint64_t)> progress;
    if (options.progress) {
      progress = [&](std::uint64_t tasks, std::uint64_t bytes) {
        options.progress({tasks, graph_.tasks(), bytes});
      };
    }
    auto [sink_bytes, by_cuda_graph] = graph_.run(stop, progress);
    return {.items = graph_.tasks(),
            .output_bytes = std::move(sink_bytes),
            .cuda_graph = by_cuda_graph};
  }

  PlanSummary summary() const override {
    return {.schedule = schedule_,
            .reason = reason_,
            .items = graph_.tasks(),
            .devices = graph_.devices(),
            .pinned_bytes = graph_.ring_bytes(),
            .steps = graph_.describe(),
            .is_graph = true};
  }

 private:
  const Schedule schedule_;
  const char* reason_;
  PlacedGraph graph_;
};

}  // namespace

std::shared_ptr<Runnable> prepare_graph(std::shared_ptr<RuntimeState> runtime,
                                        const GraphSpec& graph, const Schedule& schedule) {
  runtime->begin_plan();
  return std::make_shared<RunnableGraph>(std::move(runtime), graph, schedule);
}

}  // namespace sluice::detail
