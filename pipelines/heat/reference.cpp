#include "heat/heat.hpp"

#include <algorithm>
#include <vector>

#include <sluice/graph/parallel.hpp>

namespace sluice::pipelines {

void heat_reference(const Array& volume, const HeatOptions& options, const Ports& ports) {
  if (volume.values() == 0) return;
  const bool solid = volume.shape.size() == 3;
  const std::uint64_t planes = volume.shape.front();
  const std::uint64_t rows = solid ? volume.shape[1] : 1;
  const std::uint64_t columns = volume.shape.back();
  const auto less = [](std::uint64_t i) { return i == 0 ? 0 : i - 1; };
  const auto more = [](std::uint64_t i, std::uint64_t size) { return std::min(i + 1, size - 1); };

  const auto input = values_of<float>(ports.inputs[0]);
  std::vector<float> now(input.begin(), input.end());
  std::vector<float> next(now.size());
  for (std::uint64_t step = 0; step < options.steps; ++step, now.swap(next)) {
    const auto u = [&](std::uint64_t z, std::uint64_t y, std::uint64_t x) {
      return now[(z * rows + y) * columns + x];
    };
    parallel_for(planes * rows, [&](std::uint64_t row) {
      const std::uint64_t z = row / rows;
      const std::uint64_t y = row % rows;
      for (std::uint64_t x = 0; x < columns; ++x) {
        float sum = u(less(z), y, x) + u(more(z, planes), y, x);
        if (solid) sum = sum + u(z, less(y), x) + u(z, more(y, rows), x);
        sum = sum + u(z, y, less(x)) + u(z, y, more(x, columns));
        next[row * columns + x] =
            u(z, y, x) + options.rate * (sum - (solid ? 6.0F : 4.0F) * u(z, y, x));
      }
    });
  }
  std::ranges::copy(now, values_of<float>(ports.outputs[0]).begin());
}

}  // namespace sluice::pipelines
