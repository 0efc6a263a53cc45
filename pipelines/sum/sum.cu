#include "sum/sum.hpp"

#include <array>
#include <charconv>
#include <ostream>

namespace sluice::pipelines {
namespace {

/// Unsigned sums wrap, and have the same bits as signed ones.
template <class T>
using Total = std::conditional_t<std::is_integral_v<T>, std::uint64_t, double>;

template <class T>
void define(Pipeline& job, const Ports& ports, std::uint64_t width) {
  const auto values = job.input<T>(ports.inputs[0], {.width = width, .name = "values"});
  const auto total = job.reduce("sum", Total<T>{0}, std::plus<Total<T>>{}, values);
  job.cost(total, {.operations = 4.0 * static_cast<double>(width)});
  job.output(total, ports.outputs[0]);
}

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
  const Type total = with_type(array.type, [](auto zero) {
    using T = decltype(zero);
    return std::is_floating_point_v<T> ? Type::f64 : std::is_signed_v<T> ? Type::i64 : Type::u64;
  });
  const auto define_for_type = [type = array.type](Pipeline& job, const Ports& ports,
                                                   std::uint64_t width) {
    with_type(type, [&](auto zero) { define<decltype(zero)>(job, ports, width); });
  };
  return {.name = "sum",
          .inputs = {array},
          .outputs = {{.type = total}},
          .prepare = value_by_value(array, define_for_type),
          .reference = [type = array.type](const Ports& ports) { sum_reference(type, ports); },
          .tolerance = total == Type::f64 ? 1e-9 : 0};
}

command::Entry sum_entry() {
  return {.name = "sum",
          .summary = "the total, in 64 bits for integers and in double for floats",
          .inputs = {"A"},
          .program = [](const command::Call&,
                        const std::vector<command::Input>& in) { return sum_program(in[0].array); },
          .print = print,
          .kernels = {command::reduce_launch<double, std::plus<double>, float>("sum")}};
}

}  // namespace sluice::pipelines
