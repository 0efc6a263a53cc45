#include "silu/silu.hpp"

#include <cmath>

namespace sluice::pipelines {
namespace {

struct Silu {
  template <class T>
  SLUICE_FN SiluResult<T> operator()(T value) const {
    const auto x = static_cast<SiluResult<T>>(value);
    // e^-x overflows far below 0. There, multiply above and below by e^x.
    const auto e = std::exp(x < 0 ? x : -x);
    return (x < 0 ? x * e : x) / (1 + e);
  }
};

template <class T>
void define(Pipeline& job, const Ports& ports, std::uint64_t width) {
  const auto x = job.input<T>(ports.inputs[0], {.width = width, .name = "x"});
  const auto y = job.map("silu", Silu{}, x);
  job.cost(y, {.operations = 25.0 * static_cast<double>(width)});
  job.output(y, ports.outputs[0]);
}

}  // namespace

Program silu_program(const Array& array) {
  const Type result =
      with_type(array.type, [](auto zero) { return type_of<SiluResult<decltype(zero)>>(); });
  const auto define_for_type = [type = array.type](Pipeline& job, const Ports& ports,
                                                   std::uint64_t width) {
    with_type(type, [&](auto zero) { define<decltype(zero)>(job, ports, width); });
  };
  return {.name = "silu",
          .inputs = {array},
          .outputs = {{result, array.shape}},
          .prepare = value_by_value(array, define_for_type),
          .reference = [type = array.type](const Ports& ports) { silu_reference(type, ports); },
          .tolerance = result == Type::f32 ? 1e-6 : 1e-14};
}

command::Entry silu_entry() {
  return {
      .name = "silu",
      .summary = "x / (1 + e^-x), value by value",
      .inputs = {"X"},
      .program = [](const command::Call&,
                    const std::vector<command::Input>& in) { return silu_program(in[0].array); },
      .kernels = {command::map_launch<Silu, float>("silu")}};
}

}  // namespace sluice::pipelines
