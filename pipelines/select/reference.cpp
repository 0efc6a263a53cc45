#include "select/select.hpp"

namespace sluice::pipelines {

void select_reference(Type type, long double above, const Ports& ports) {
  with_type(type, [&]<class T>(T) {
    using Compared = std::conditional_t<std::is_integral_v<T>, long double, T>;
    const auto limit = static_cast<Compared>(above);
    const auto out = values_of<T>(ports.outputs[0]);
    std::size_t kept = 0;
    for (const T value : values_of<T>(ports.inputs[0])) {
      out[kept] = value;
      kept += static_cast<Compared>(value) > limit ? 1 : 0;
    }
    if (ports.outputs[0].written) ports.outputs[0].written(kept * sizeof(T));
  });
}

}  // namespace sluice::pipelines
