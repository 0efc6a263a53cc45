// Lesson 10: from events to a task graph and a pipeline. See docs/lessons/10_pipelines.md.

#include <algorithm>

#include <sluice/pipeline/runtime.hpp>

#include "support/lesson.hpp"

using namespace course;
using sluice::Layout;

namespace {

sluice::TaskGraph make_graph(const Job& job) {
  // [graph]
  sluice::TaskGraph graph;
  for (unsigned i = 0; i < 8; ++i) {
    const Arrays chunk = job.chunk(i, 8);
    const Arrays slot = job.chunk(i % 3, 8);  // Only three chunks' worth of device memory.
    graph.copy(slot.d_in, chunk.h_in);
    graph.kernel(job.kernel(slot.d_out, slot.d_in));
    graph.copy(chunk.h_out, slot.d_out);
  }
  // [/graph]
  return graph;
}

// [smooth]
struct Smooth {
  SLUICE_FN void operator()(sluice::Position at, sluice::Rows<const Value> in,
                            sluice::Rows<Value> out) const {
    out[at.item] = in[at.item - 1] + in[at.item] + in[at.item + 1];
  }
};
// [/smooth]

sluice::Pipeline make_pipeline(Job& job) {
  // [pipeline]
  sluice::Pipeline pipeline;
  const auto worked = pipeline.map("work", job.work, pipeline.input(job.h_in, {.name = "in"}));
  const auto smoothed = pipeline.channel<Value>();
  pipeline.for_each("smooth", reads(worked, {.before = 1, .after = 1}), writes(smoothed), Smooth{});
  pipeline.output(smoothed, job.h_out);
  pipeline.output(pipeline.reduce("total", std::uint64_t{0}, std::plus{}, smoothed), job.total);
  // [/pipeline]
  pipeline.cost(worked, job.cost);
  return pipeline;
}

}  // namespace

void teach(Lesson& lesson) {
  Job job(lesson.device);
  sluice::Runtime runtime({job.device}, 1);
  const auto run = [&](const char* title, sluice::Plan plan, RunOptions options = {}) {
    return lesson.run(title, job, [&] { plan.run(); }, options);
  };

  const sluice::TaskGraph graph = make_graph(job);
  const Run in_order = run("graph, sync", runtime.prepare(graph, {.layout = Layout::sync}));
  const Run placed = run("graph, engines", runtime.prepare(graph, {.layout = Layout::engines}));

  const sluice::Pipeline pipeline = make_pipeline(job);
  const auto under = [&](const char* title, const sluice::Schedule& schedule) {
    return run(title, runtime.prepare(pipeline, schedule), {.smoothed = true});
  };
  // [schedules]
  const Run sync = under("pipeline, sync", {.layout = Layout::sync});
  const Run odd = under("pipeline, odd chunks", {.chunk = 1'000'003, .streams = 2});
  const Run engines =
      under("pipeline, engines", {.chunk = job.size() / 8, .depth = 4, .layout = Layout::engines});
  // [/schedules]

  lesson.show({placed, engines});
  lesson.table({in_order, placed});
  lesson.table({sync, odd, engines});
  lesson.claim("waits between streams that the graph placed for itself",
               static_cast<double>(std::ranges::count(placed.trace.operations, Kind::wait,
                                                      &sluice::Operation::kind)),
               {.least = 1});
  lesson.claim("speedup of the graph", in_order.ms / placed.ms, {.least = 1.25});
  lesson.claim("speedup of the pipeline", sync.ms / engines.ms, {.least = 1.25});
}
