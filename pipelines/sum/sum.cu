#include "sum/sum.hpp"

#include <array>
#include <charconv>
#include <ostream>

#include "shared/channel_width.hpp"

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
  return {.name = "sum",
          .inputs = {array},
          .outputs = {{.type = total}},
          .prepare = one_pipeline([array](Pipeline& job, const Ports& ports) {
            with_type(array.type,
                      [&](auto zero) { define<decltype(zero)>(job, ports, channel_width(array)); });
          }),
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
