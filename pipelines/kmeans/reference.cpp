#include "kmeans/kmeans.hpp"

#include <algorithm>
#include <limits>
#include <vector>

#include <sluice/graph/parallel.hpp>

namespace sluice::pipelines {

void kmeans_reference(const Array& points, const KmeansOptions& options, const Ports& ports) {
  const std::uint64_t width = points.width();
  const auto x = values_of<float>(ports.inputs[0]);
  const auto centres = values_of<float>(ports.outputs[0]);
  std::ranges::copy(x.first(centres.size()), centres.begin());

  std::vector<std::uint64_t> labels(points.items());
  for (std::uint64_t round = 0; round < options.iterations; ++round) {
    parallel_for(labels.size(), [&](std::uint64_t i) {
      double best = std::numeric_limits<double>::infinity();
      labels[i] = 0;
      for (std::uint64_t k = 0; k < options.clusters; ++k) {
        double squares = 0;
        for (std::uint64_t d = 0; d < width; ++d) {
          const double gap = double{x[i * width + d]} - double{centres[k * width + d]};
          squares += gap * gap;
        }
        if (squares < best) labels[i] = k;
        best = std::min(best, squares);
      }
    });
    parallel_for(options.clusters, [&](std::uint64_t k) {
      std::vector<double> sum(width);
      double members = 0;
      for (std::uint64_t i = 0; i < labels.size(); ++i) {
        if (labels[i] != k) continue;
        for (std::uint64_t d = 0; d < width; ++d) sum[d] += double{x[i * width + d]};
        ++members;
      }
      for (std::uint64_t d = 0; d < width && members > 0; ++d)
        centres[k * width + d] = static_cast<float>(sum[d] / members);
    });
  }
}

}  // namespace sluice::pipelines
