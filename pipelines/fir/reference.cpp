#include <sluice/graph/parallel.hpp>

#include "fir/fir.hpp"

namespace sluice::pipelines {

void fir_reference(Type signal, Type taps, std::uint64_t every, const Ports& ports) {
  const std::vector<float> weights = read_taps(ports.inputs[1], taps);
  const auto y = values_of<float>(ports.outputs[0]);
  with_type(signal, [&]<class T>(T) {
    const auto x = values_of<T>(ports.inputs[0]);
    parallel_for(y.size(), [&](std::uint64_t k) {
      double sum = 0;
      for (std::uint64_t j = 0; j < weights.size() && j <= k * every; ++j)
        sum += weights[j] * static_cast<double>(x[k * every - j]);
      y[k] = static_cast<float>(sum);
    });
  });
}

}  // namespace sluice::pipelines
