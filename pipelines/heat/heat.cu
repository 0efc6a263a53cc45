#include "heat/heat.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include <sluice/error.hpp>

#include "heat/step.hpp"

namespace sluice::pipelines {
namespace {

void check_volume(const std::string& name, const Array& array) {
  if (array.type == Type::f32 && (array.shape.size() == 2 || array.shape.size() == 3)) return;
  throw InputError(
      name + " is " + to_string(array) + ", but heat works on float32 with 2 or 3 axes; " +
      (array.type != Type::f32 ? "convert it" : "reshape it, or give a raw file its --shape"));
}

void define(Pipeline& job, const Ports& ports, const Array& volume, const HeatOptions& options) {
  const HeatGrid grid{volume.shape.size() == 3, static_cast<std::int64_t>(volume.shape.back()),
                      options.rate};
  // Planes of no cells still need a width.
  const std::uint64_t width = std::max<std::uint64_t>(volume.width(), 1);
  const auto start = job.input<float>(ports.inputs[0], {.width = width, .name = "volume"});
  const auto end = job.channel<float>({.width = width, .name = "heat"});
  job.stage("heat", reads(start, {.before = 1, .after = 1}), writes(end),
            [grid](Chunk& chunk, Rows<const float> in, Rows<float> out) {
              heat_step(in, out, grid).on_gpu(chunk.stream());
            })
      .on_cpu([grid](Chunk&, Rows<const float> in, Rows<float> out) {
        heat_step(in, out, grid).on_cpu();
      })
      .allow_cuda_graph()
      .steps(options.steps)
      .cost({.operations = 16.0 * static_cast<double>(width),
             .bytes = 2.0 * sizeof(float) * static_cast<double>(width)});
  job.output(end, ports.outputs[0]);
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

Program heat_program(const Array& volume, const HeatOptions& options) {
  check_volume("the volume", volume);
  return {.name = "heat",
          .inputs = {volume},
          .outputs = {volume},
          .prepare = one_pipeline(
              [=](Pipeline& job, const Ports& ports) { define(job, ports, volume, options); }),
          .reference = [=](const Ports& ports) { heat_reference(volume, options, ports); }};
}

command::Entry heat_entry() {
  return {.name = "heat",
          .summary = "diffusion in 2 or 3 dimensions, over many time steps",
          .inputs = {"VOLUME"},
          .options = {{"steps", "100", "the time steps"},
                      {"rate", "0.1", "the share of each difference that flows in a step"}},
          .program = for_inputs,
          .generate = generate};
}

}  // namespace sluice::pipelines
