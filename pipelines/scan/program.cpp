#include "scan/scan.hpp"

namespace sluice::pipelines {

Program scan_program(const Array& array) {
  const Type result = with_type(array.type, []<class T>(T) { return type_of<ops::Wide<T, T>>(); });
  const auto link = [=](ChainBuilder& chain) {
    with_type(array.type,
              [&]<class T>(T) { chain.output(ops::scan(chain.job(), chain.input<T>("values"))); });
  };
  return chain_programs(
      {{.name = "scan",
        .inputs = {array},
        .outputs = {{result, array.shape}},
        .reference = [type = array.type](const Ports& ports) { scan_reference(type, ports); },
        // Nearly equal doubles can round to neighbouring floats.
        .tolerance = result == Type::f32   ? 2e-7
                     : result == Type::f64 ? 1e-9
                                           : 0,
        .link = {.add = link, .stateful = true}}});
}

command::Entry scan_entry() {
  return {
      .name = "scan",
      .summary = "inclusive prefix sums, carried across chunks",
      .inputs = {"A"},
      .program = [](const command::Call&,
                    const std::vector<command::Input>& in) { return scan_program(in[0].array); },
      .kernels = scan_kernels(),
      .chains = command::Chaining::anywhere};
}

}  // namespace sluice::pipelines
