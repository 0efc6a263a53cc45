// The halo brings each chunk its neighbours, and the edge rule clamps only where the job ends.

#include <sluice/pipeline/runtime.hpp>

#include "support/job.hpp"

using namespace course;

struct Smooth {
  void operator()(sluice::Position at, sluice::Rows<const Value> in,
                  sluice::Rows<Value> out) const {
    out[at.item] = in[at.item - 1] + in[at.item] + in[at.item + 1];
  }
};

void solve(Job& job) {
  sluice::Pipeline pipeline;
  const auto worked = pipeline.map("work", job.work, pipeline.input(job.h_in));
  pipeline.cost(worked, job.cost);
  const auto smoothed = pipeline.channel<Value>();
  pipeline.for_each("smooth", reads(worked, {.before = 1, .after = 1}), writes(smoothed), Smooth{});
  pipeline.output(smoothed, job.h_out);
  pipeline.output(pipeline.reduce("total", std::uint64_t{0}, std::plus{}, smoothed), job.total);

  sluice::Runtime runtime({job.device}, 1);
  runtime.run(pipeline,
              {.chunk = sluice::divide_up(job.size(), 8), .layout = sluice::Layout::engines});
}
