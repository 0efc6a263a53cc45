#include <cmath>

#include <sluice/graph/parallel.hpp>

#include "silu/silu.hpp"

namespace sluice::pipelines {

void silu_reference(Type type, const Ports& ports) {
  with_type(type, [&]<class T>(T) {
    const auto in = values_of<T>(ports.inputs[0]);
    const auto out = values_of<ops::Real<T>>(ports.outputs[0]);
    parallel_for(in.size(), [&](std::uint64_t i) {
      const auto x = static_cast<double>(in[i]);
      out[i] = static_cast<ops::Real<T>>(x / (1 + std::exp(-x)));
    });
  });
}

}  // namespace sluice::pipelines
