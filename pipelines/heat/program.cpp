#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include <sluice/error.hpp>

#include "heat/heat.hpp"

namespace sluice::pipelines {
namespace {

void check_volume(const std::string& name, const Array& array) {
  if (array.type == Type::f32 && (array.shape.size() == 2 || array.shape.size() == 3)) return;
  throw InputError(
      name + " is " + to_string(array) + ", but heat works on float32 with 2 or 3 axes; " +
      (array.type != Type::f32 ? "convert it" : "reshape it, or give a raw file its --shape"));
}

Program for_inputs(const command::Call& call, const std::vector<command::Input>& inputs) {
  check_volume(inputs[0].source.name, inputs[0].array);
  const double rate = call.number("rate");
  if (std::abs(rate) > std::numeric_limits<float>::max())
    throw InputError("--rate " + call.text("rate") + " is too large for float32; try 0.1");
  return heat_program(inputs[0].array,
                      {call.count("steps", 0, UINT32_MAX), static_cast<float>(rate)});
}

/// Square planes whose side is a power of two, and at least as many of them as that.
std::vector<command::Input> generate(const command::Call& call, std::uint64_t size) {
  const std::uint64_t cells = divide_up(size, sizeof(float));
  const std::uint64_t side =
      std::bit_floor(std::max<std::uint64_t>(static_cast<std::uint64_t>(std::cbrt(cells)), 1));
  const auto shape =
      call.raw.shape.value_or(std::vector{divide_up(cells, side * side), side, side});
  return {command::random_input({call.raw.type.value_or(Type::f32), shape}, 1)};
}

}  // namespace

Program heat_program(const Array& volume, HeatOptions options) {
  check_volume("the volume", volume);
  if (volume.shape.size() == 3 && volume.width() != 0) options.columns = volume.shape.back();
  const auto link = [options](ChainBuilder& chain) {
    chain.output(ops::heat(chain.job(), chain.input<float>("volume"), options));
  };
  return chain_programs(
      {{.name = "heat",
        .inputs = {volume},
        .outputs = {volume},
        .reference = [=](const Ports& ports) { heat_reference(volume, options, ports); },
        .link = {.add = link, .has_halo = true}}});
}

command::Entry heat_entry() {
  return {.name = "heat",
          .summary = "diffusion in 2 or 3 dimensions, over many time steps",
          .inputs = {"VOLUME"},
          .options = {{"steps", "100", "the time steps"},
                      {"rate", "0.1", "the share of each difference that flows in a step"}},
          .program = for_inputs,
          .generate = generate,
          .chains = command::Chaining::anywhere};
}

}  // namespace sluice::pipelines
