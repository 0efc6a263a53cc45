#include "swap/swap.hpp"

namespace sluice::pipelines {

Program swap_program(const Array& array) {
  const auto link = [=](ChainBuilder& chain) {
    with_type(array.type,
              [&]<class T>(T) { chain.output(ops::swap(chain.job(), chain.input<T>("values"))); });
  };
  return chain_programs(
      {{.name = "swap",
        .inputs = {array},
        .outputs = {array},
        .reference = [type = array.type](const Ports& ports) { swap_reference(type, ports); },
        .link = {link}}});
}

command::Entry swap_entry() {
  return {
      .name = "swap",
      .summary = "adjacent values exchanged, through shared memory",
      .inputs = {"A"},
      .program = [](const command::Call&,
                    const std::vector<command::Input>& in) { return swap_program(in[0].array); },
      .kernels = swap_kernels(),
      .chains = command::Chaining::anywhere};
}

}  // namespace sluice::pipelines
