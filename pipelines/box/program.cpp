#include "box/box.hpp"
#include "grid/raster.hpp"

namespace sluice::pipelines {
namespace {

Program for_inputs(const command::Call& call, const std::vector<command::Input>& inputs) {
  check_one_picture("box", inputs[0]);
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

Program box_program(const Array& array, BoxOptions options) {
  check_pixels("box", "the image", array);
  check_box(options);
  options.samples_per_pixel = Raster(array).channels;
  const auto link = [=](ChainBuilder& chain) {
    with_pixel_type(array, [&]<class T>(T) {
      chain.output(ops::box(chain.job(), chain.input<T>("image"), options));
    });
  };
  return chain_programs(
      {{.name = "box",
        .inputs = {array},
        .outputs = {array},
        .reference = [=](const Ports& ports) { box_reference(array, options, ports); },
        .link = {.add = link, .has_halo = true}}});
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
          .kernels = box_kernels(),
          .appearance = command::same_appearance,
          .chains = command::Chaining::anywhere};
}

}  // namespace sluice::pipelines
