#include "scan/scan.hpp"

namespace sluice::pipelines {

void scan_reference(Type type, const Ports& ports) {
  with_type(type, [&]<class T>(T) {
    const auto in = values_of<T>(ports.inputs[0]);
    const auto out = values_of<ops::Wide<T, T>>(ports.outputs[0]);
    std::conditional_t<std::is_integral_v<T>, std::uint64_t, double> sum = 0;
    for (std::size_t i = 0; i < in.size(); ++i) {
      sum += static_cast<decltype(sum)>(in[i]);
      out[i] = static_cast<ops::Wide<T, T>>(sum);
    }
  });
}

}  // namespace sluice::pipelines
