#include "add/add.hpp"

#include <limits>

#include <sluice/error.hpp>

namespace sluice::pipelines {
namespace {

struct Add {
  template <class T>
  SLUICE_FN T operator()(T a, T b) const {
    if constexpr (std::is_integral_v<T>) {
      using Limits = std::numeric_limits<T>;
      if (b > 0 && a > Limits::max() - b) return Limits::max();
      if constexpr (std::is_signed_v<T>) {
        if (b < 0 && a < Limits::min() - b) return Limits::min();
      }
    }
    return static_cast<T>(a + b);
  }
};

template <class T>
void define(Pipeline& job, const Ports& ports, std::uint64_t width) {
  const auto a = job.input<T>(ports.inputs[0], {.width = width, .name = "a"});
  const auto b = job.input<T>(ports.inputs[1], {.width = width, .name = "b"});
  job.output(job.map("add", Add{}, a, b), ports.outputs[0]);
}

Program for_inputs(const command::Call&, const std::vector<command::Input>& inputs) {
  const command::Input& a = inputs[0];
  const command::Input& b = inputs[1];
  if (a.array != b.array) {
    throw InputError(a.source.name + " is " + to_string(a.array) + ", but " + b.source.name +
                     " is " + to_string(b.array) + "; add needs the same type and shape");
  }
  return add_program(a.array);
}

}  // namespace

Program add_program(const Array& array) {
  const auto define_for_type = [type = array.type](Pipeline& job, const Ports& ports,
                                                   std::uint64_t width) {
    with_type(type, [&](auto zero) { define<decltype(zero)>(job, ports, width); });
  };
  return {.name = "add",
          .inputs = {array, array},
          .outputs = {array},
          .prepare = value_by_value(array, define_for_type),
          .reference = [type = array.type](const Ports& ports) { add_reference(type, ports); }};
}

command::Entry add_entry() {
  return {.name = "add",
          .summary = "A + B, value by value; integers saturate",
          .inputs = {"A", "B"},
          .program = for_inputs,
          .kernels = {command::map_launch<Add, float, float>("add")}};
}

}  // namespace sluice::pipelines
