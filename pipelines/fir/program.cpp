#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include <sluice/error.hpp>

#include "fir/fir.hpp"

namespace sluice::pipelines {
namespace {

void check_signal(const std::string& name, const Array& array) {
  if (array.shape.size() == 1) return;
  throw InputError(name + " is " + to_string(array) +
                   ", but the signal of fir has one axis; reshape it");
}

void check_taps(const std::string& name, const Array& array) {
  const std::string what = name + " is " + to_string(array) + ", but the taps of fir ";
  if (array.type != Type::f32 && array.type != Type::f64)
    throw InputError(what + "are floats; save them as float32 in a .npy file");
  if (array.shape.size() != 1 || array.items() == 0 || array.items() > most_fir_taps) {
    throw InputError(what + "are one axis of 1 to " + std::to_string(most_fir_taps) +
                     " values; name the signal first, and then the taps");
  }
}

Program for_inputs(const command::Call& call, const std::vector<command::Input>& inputs) {
  check_signal(inputs[0].source.name, inputs[0].array);
  check_taps(inputs[1].source.name, inputs[1].array);
  return fir_program(inputs[0].array, inputs[1].array, call.count("every"));
}

std::vector<command::Input> generate(const command::Call& call, std::uint64_t size) {
  const Type type = call.raw.type.value_or(Type::f32);
  const auto shape = call.raw.shape.value_or(std::vector{divide_up(size, size_of(type))});
  return {command::random_input({type, shape}, 1), command::random_input({Type::f32, {64}}, 2)};
}

template <class T>
std::vector<float> read_as_floats(const Source& source) {
  std::vector<T> values(source.bytes / sizeof(T));
  if (source.open) {
    source.open()->read(0, std::as_writable_bytes(std::span(values)));
  } else {
    std::ranges::copy(values_of<T>(source), values.begin());
  }
  return {values.begin(), values.end()};
}

}  // namespace

std::vector<float> read_taps(const Source& source, Type type) {
  return type == Type::f32 ? read_as_floats<float>(source) : read_as_floats<double>(source);
}

Program fir_program(const Array& signal, const Array& taps, std::uint64_t every) {
  check_signal("the signal", signal);
  check_taps("the second array", taps);
  // A chunk has at least `every` samples, and any larger number gives the same one result.
  every = std::clamp<std::uint64_t>(signal.items(), 1, std::max<std::uint64_t>(every, 1));
  const auto link = [=](ChainBuilder& chain) {
    const std::vector<float> values = read_taps(chain.source(1), taps.type);
    with_type(signal.type, [&]<class T>(T) {
      chain.output(fir_as_float(chain.job(), chain.input<T>("signal"), values, {every}));
    });
  };
  return chain_programs(
      {{.name = "fir",
        .inputs = {signal, taps},
        .outputs = {{Type::f32, {divide_up(signal.items(), every)}}},
        .reference =
            [=](const Ports& ports) { fir_reference(signal.type, taps.type, every, ports); },
        // Rounding errors add up like the steps of a random walk.
        .tolerance = 4.0 * std::numeric_limits<float>::epsilon() *
                     std::sqrt(static_cast<double>(taps.items()) + 16),
        .link = {.add = link, .has_halo = true}}});
}

command::Entry fir_entry() {
  return {.name = "fir",
          .summary = "a signal filtered by its taps, with only every M-th result kept",
          .inputs = {"SIGNAL", "TAPS"},
          .options = {{"every", "1", "keep one result in this many"}},
          .program = for_inputs,
          .generate = generate,
          .kernels = fir_kernels(),
          .chains = command::Chaining::first};
}

}  // namespace sluice::pipelines
