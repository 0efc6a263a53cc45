// Exercise 10. Grade it with: ./dev grade 10
//
// Each output should be the sum of three neighbouring results of `work`, where the first and the
// last item of the job stand in for their missing neighbour. `job.total` should be the sum of all
// outputs. With one chunk the outputs are right. Make them right with eight, and add the total.

#include <sluice/pipeline/runtime.hpp>

#include "support/job.hpp"

using namespace course;

struct Smooth {
  void operator()(sluice::Position at, sluice::Rows<const Value> in,
                  sluice::Rows<Value> out) const {
    const auto last = static_cast<std::int64_t>(in.items()) - 1;
    const Value left = in[at.item == 0 ? 0 : at.item - 1];
    const Value right = in[at.item == last ? last : at.item + 1];
    out[at.item] = left + in[at.item] + right;
  }
};

void solve(Job& job) {
  sluice::Pipeline pipeline;
  const auto worked = pipeline.map("work", job.work, pipeline.input(job.h_in));
  pipeline.cost(worked, job.cost);
  const auto smoothed = pipeline.channel<Value>();
  pipeline.for_each("smooth", reads(worked), writes(smoothed), Smooth{});
  pipeline.output(smoothed, job.h_out);

  sluice::Runtime runtime({job.device}, 1);
  runtime.run(pipeline,
              {.chunk = sluice::divide_up(job.size(), 8), .layout = sluice::Layout::engines});
}
