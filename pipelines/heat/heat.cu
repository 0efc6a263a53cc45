#include <sluice/ops.hpp>

#include "grid/groups.hpp"
#include "heat/step.hpp"

namespace sluice::ops {

Channel<float> heat(Pipeline& job, Channel<float> cells, const HeatOptions& options) {
  using namespace pipelines;
  const std::uint64_t width = job.width(cells);
  const std::uint64_t columns = options.columns.value_or(width);
  groups_in(width, columns, "heat", "columns");
  const HeatGrid grid{options.columns.has_value(), static_cast<std::int64_t>(columns),
                      options.rate};
  const auto end = job.channel_like<float>(cells, "heat");
  job.stage("heat", reads(cells, {.before = 1, .after = 1}), writes(end),
            [grid](Chunk& chunk, Rows<const float> in, Rows<float> out) {
              heat_step(in, out, grid).on_gpu(chunk.stream());
            })
      .on_cpu([grid](Chunk&, Rows<const float> in, Rows<float> out) {
        heat_step(in, out, grid).on_cpu();
      })
      .allow_cuda_graph()
      .steps(options.steps)
      .cost({.operations = 16.0 * static_cast<double>(width),
             .bytes = 2.0 * sizeof(float) * static_cast<double>(width)});
  return end;
}

}  // namespace sluice::ops
