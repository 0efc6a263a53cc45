#include "silu/silu.hpp"

namespace sluice::pipelines {

Program silu_program(const Array& array) {
  const Type result = with_type(array.type, []<class T>(T) { return type_of<ops::Real<T>>(); });
  const auto link = [=](ChainBuilder& chain) {
    with_type(array.type,
              [&]<class T>(T) { chain.output(ops::silu(chain.job(), chain.input<T>("x"))); });
  };
  return chain_programs(
      {{.name = "silu",
        .inputs = {array},
        .outputs = {{result, array.shape}},
        .reference = [type = array.type](const Ports& ports) { silu_reference(type, ports); },
        .tolerance = result == Type::f32 ? 1e-6 : 1e-14,
        .link = {link}}});
}

command::Entry silu_entry() {
  return {
      .name = "silu",
      .summary = "x / (1 + e^-x), value by value",
      .inputs = {"X"},
      .program = [](const command::Call&,
                    const std::vector<command::Input>& in) { return silu_program(in[0].array); },
      .kernels = silu_kernels(),
      .chains = command::Chaining::anywhere};
}

}  // namespace sluice::pipelines
