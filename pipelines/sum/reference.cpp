#include "sum/sum.hpp"

namespace sluice::pipelines {

void sum_reference(Type type, const Ports& ports) {
  with_type(type, [&]<class T>(T) {
    using Sum = std::conditional_t<std::is_integral_v<T>, std::uint64_t, double>;
    Sum sum = 0;
    for (const T value : values_of<T>(ports.inputs[0])) sum += static_cast<Sum>(value);
    values_of<Sum>(ports.outputs[0]).front() = sum;
  });
}

}  // namespace sluice::pipelines
