#include "swap/swap.hpp"

namespace sluice::pipelines {

void swap_reference(Type type, const Ports& ports) {
  with_type(type, [&]<class T>(T) {
    const auto in = values_of<T>(ports.inputs[0]);
    const auto out = values_of<T>(ports.outputs[0]);
    for (std::size_t i = 0; i + 1 < in.size(); i += 2) {
      out[i] = in[i + 1];
      out[i + 1] = in[i];
    }
    if (in.size() % 2 == 1) out.back() = in.back();
  });
}

}  // namespace sluice::pipelines
