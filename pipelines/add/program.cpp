#include <sluice/error.hpp>

#include "add/add.hpp"

namespace sluice::pipelines {
namespace {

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
  const auto link = [array](ChainBuilder& chain) {
    with_type(array.type, [&]<class T>(T) {
      const auto a = chain.input<T>("a");
      const auto b = chain.input<T>("b", 1);
      chain.output(ops::add(chain.job(), a, b));
    });
  };
  return chain_programs(
      {{.name = "add",
        .inputs = {array, array},
        .outputs = {array},
        .reference = [array](const Ports& ports) { add_reference(array.type, ports); },
        .link = {link}}});
}

command::Entry add_entry() {
  return {.name = "add",
          .summary = "A + B, value by value; integers saturate",
          .inputs = {"A", "B"},
          .program = for_inputs,
          .kernels = add_kernels(),
          .chains = command::Chaining::first};
}

}  // namespace sluice::pipelines
