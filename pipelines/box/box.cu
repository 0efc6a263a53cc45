#include "box/box.hpp"

#include <sluice/error.hpp>

#include "box/kernel.hpp"
#include "grid/groups.hpp"

namespace sluice::pipelines {

void check_box(const BoxOptions& options) {
  if (options.window % 2 == 0 || options.window > most_box_window) {
    throw InputError("box cannot centre a window of " + std::to_string(options.window) +
                     "; make --window odd, from 1 to " + std::to_string(most_box_window));
  }
  if (options.border == Edge::constant)
    throw InputError("box has no constant border; use clamp or reflect");
}

std::vector<Launch> box_kernels() { return {block_launch<BoxFilter<std::uint8_t>>("box")}; }

}  // namespace sluice::pipelines

namespace sluice::ops {

template <Pixel T>
Channel<T> box(Pipeline& job, Channel<T> image, const BoxOptions& options) {
  using namespace pipelines;
  check_box(options);
  const std::uint64_t columns =
      groups_in(job.width(image), options.samples_per_pixel, "box", "samples_per_pixel");
  const auto filter = [=](Chunk& chunk, Rows<const T> in, Rows<T> out) {
    run_blocks(chunk.stream(), BoxFilter<T>(in, out, columns, options));
  };
  const auto means = job.channel_like<T>(image, "means");
  const std::uint64_t radius = options.window / 2;
  const auto values = static_cast<double>(job.width(image));
  job.stage("box", reads(image, {.before = radius, .after = radius, .edge = options.border}),
            writes(means), filter)
      .on_cpu(filter)
      .allow_cuda_graph()
      .cost({.operations = static_cast<double>(80 + radius) * values,
             .bytes = 2 * sizeof(T) * values});
  return means;
}

template decltype(box<std::uint8_t>) box<std::uint8_t>;
template decltype(box<std::uint16_t>) box<std::uint16_t>;

}  // namespace sluice::ops
