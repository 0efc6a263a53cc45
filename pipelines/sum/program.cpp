#include <array>
#include <charconv>
#include <ostream>

#include "sum/sum.hpp"

namespace sluice::pipelines {
namespace {

void print(const command::Call& call, const Program& program, const std::vector<Sink>& outputs) {
  with_type(program.outputs[0].type, [&](auto zero) {
    // The shortest text that reads back as the same number.
    std::array<char, 32> text{};
    std::to_chars(text.data(), &text.back(), values_of<decltype(zero)>(outputs[0]).front());
    call.out << text.data() << '\n';
  });
}

}  // namespace

Program sum_program(const Array& array) {
  const Type total = with_type(array.type, []<class T>(T) { return type_of<ops::Wide<T>>(); });
  const auto link = [=](ChainBuilder& chain) {
    with_type(array.type,
              [&]<class T>(T) { chain.output(ops::sum(chain.job(), chain.input<T>("values"))); });
  };
  return chain_programs(
      {{.name = "sum",
        .inputs = {array},
        .outputs = {{.type = total}},
        .reference = [type = array.type](const Ports& ports) { sum_reference(type, ports); },
        .tolerance = total == Type::f64 ? 1e-9 : 0,
        .link = {link}}});
}

command::Entry sum_entry() {
  return {.name = "sum",
          .summary = "the total, in 64 bits for integers and in double for floats",
          .inputs = {"A"},
          .program = [](const command::Call&,
                        const std::vector<command::Input>& in) { return sum_program(in[0].array); },
          .print = print,
          .kernels = sum_kernels(),
          .chains = command::Chaining::last};
}

}  // namespace sluice::pipelines
