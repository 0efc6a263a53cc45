#include "box/box.hpp"

#include <sluice/error.hpp>

#include "box/kernel.hpp"

namespace sluice::pipelines {
namespace {

template <class T>
void define(Pipeline& job, const Ports& ports, const Raster& raster, const BoxOptions& options) {
  const auto filter = [=](Chunk& chunk, Rows<const T> in, Rows<T> out) {
    run_blocks(chunk.stream(), BoxFilter<T>(in, out, raster, options));
  };
  const auto image = job.input<T>(ports.inputs[0], {.width = raster.width(), .name = "image"});
  const auto means = job.channel<T>({.width = raster.width(), .name = "means"});
  const std::uint64_t radius = options.window / 2;
  const auto values = static_cast<double>(raster.width());
  job.stage("box", reads(image, {.before = radius, .after = radius, .edge = options.border}),
            writes(means), filter)
      .on_cpu(filter)
      .allow_cuda_graph()
      .cost({.operations = static_cast<double>(80 + radius) * values,
             .bytes = 2 * sizeof(T) * values});
  job.output(means, ports.outputs[0]);
}

Program for_inputs(const command::Call& call, const std::vector<command::Input>& inputs) {
  check_pixels("box", inputs[0].source.name, inputs[0].array);
  return box_program(inputs[0].array,
                     {.window = call.count("window", 1, most_box_window),
                      .border = call.text("border") == "reflect" ? Edge::reflect : Edge::clamp,
                      .nearest = call.text("round") == "nearest"});
}

std::vector<command::Input> generate(const command::Call& call, std::uint64_t size) {
  return {command::random_input(square_array(call, Type::u8, size), 1)};
}

}  // namespace

Program box_program(const Array& array, const BoxOptions& options) {
  check_pixels("box", "the image", array);
  if (options.window % 2 == 0 || options.window > most_box_window) {
    throw InputError("box cannot centre a window of " + std::to_string(options.window) +
                     "; make --window odd, from 1 to " + std::to_string(most_box_window));
  }
  if (options.border == Edge::constant)
    throw InputError("box has no constant border; use clamp or reflect");

  return {.name = "box",
          .inputs = {array},
          .outputs = {array},
          .prepare = one_pipeline([=](Pipeline& job, const Ports& ports) {
            const auto typed =
                array.type == Type::u8 ? define<std::uint8_t> : define<std::uint16_t>;
            typed(job, ports, Raster(array), options);
          }),
          .reference = [=](const Ports& ports) { box_reference(array, options, ports); }};
}

command::Entry box_entry() {
  return {.name = "box",
          .summary = "the mean of the window around each pixel",
          .inputs = {"IMAGE"},
          .options = {{"window", "5", "the window's side, an odd number"},
                      {"border", "clamp", "what lies beyond the image", {"clamp", "reflect"}},
                      {"round", "down", "how the mean is rounded", {"down", "nearest"}}},
          .program = for_inputs,
          .generate = generate,
          .kernels = {block_launch<BoxFilter<std::uint8_t>>("box")},
          .appearance = command::same_appearance};
}

}  // namespace sluice::pipelines
