#include <algorithm>
#include <limits>

#include "add/add.hpp"

namespace sluice::pipelines {

void add_reference(Type type, const Ports& ports) {
  with_type(type, [&]<class T>(T) {
    const auto a = values_of<T>(ports.inputs[0]);
    const auto b = values_of<T>(ports.inputs[1]);
    const auto c = values_of<T>(ports.outputs[0]);
    for (std::size_t i = 0; i < c.size(); ++i) {
      if constexpr (std::is_integral_v<T>) {
        using Limits = std::numeric_limits<T>;
        const __int128_t sum = __int128_t{a[i]} + b[i];
        c[i] = static_cast<T>(std::clamp<__int128_t>(sum, Limits::min(), Limits::max()));
      } else {
        c[i] = a[i] + b[i];
      }
    }
  });
}

}  // namespace sluice::pipelines
