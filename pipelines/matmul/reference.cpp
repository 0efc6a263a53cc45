#include <vector>

#include <sluice/graph/parallel.hpp>

#include "matmul/matmul.hpp"

namespace sluice::pipelines {
namespace {

template <class T>
void multiply(const Extents& extents, const Ports& ports) {
  const auto a = values_of<T>(ports.inputs[0]);
  const auto b = values_of<T>(ports.inputs[1]);
  const auto c = values_of<T>(ports.outputs[0]);
  parallel_for(extents.rows, [&](std::uint64_t i) {
    std::vector<double> sums(extents.columns);
    for (std::uint64_t k = 0; k < extents.inner; ++k) {
      const double factor = a[i * extents.inner + k];
      for (std::uint64_t j = 0; j < sums.size(); ++j)
        sums[j] += factor * b[k * extents.columns + j];
    }
    for (std::uint64_t j = 0; j < sums.size(); ++j)
      c[i * extents.columns + j] = static_cast<T>(sums[j]);
  });
}

}  // namespace

void matmul_reference(Type type, const Extents& extents, const Ports& ports) {
  (type == Type::f32 ? multiply<float> : multiply<double>)(extents, ports);
}

}  // namespace sluice::pipelines
