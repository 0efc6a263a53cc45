#include <algorithm>

#include <sluice/error.hpp>

#include "canny/canny.hpp"
#include "grid/raster.hpp"

namespace sluice::pipelines {
namespace {

/// `ops::canny` in a way that `schedule` allows, which it may narrow.
template <class T>
ops::CannyRest add_first_pass(Pipeline& job, Channel<T> image, const Raster& raster,
                              CannyOptions options, const Runtime& runtime, Schedule& schedule) {
  options.pin = !schedule.pinned_memory && schedule.staging != false;
  // Only a chunk size that the user set, or the sync layout, can ask for too many rows.
  const std::uint64_t most_rows = most_canny_rows(raster.columns);
  if (raster.rows > most_rows && (schedule.chunk || schedule.layout == Layout::sync))
    schedule.chunk = std::min<std::uint64_t>(schedule.chunk.value_or(most_rows), most_rows);
  return ops::canny(job, image, raster.rows, runtime, options);
}

/// Both passes hold their memory at once, so they share the budgets. A chain would share them
/// evenly, but with no other link the first pass needs more.
Steps prepare_alone(const Array& array, const CannyOptions& options, Runtime& runtime,
                    Schedule schedule, const Ports& ports) {
  const Raster raster(array);
  Pipeline first;
  ops::CannyRest rest = with_pixel_type(array, [&]<class T>(T) {
    const auto image = first.input<T>(ports.inputs[0], {.width = raster.width(), .name = "image"});
    return add_first_pass(first, image, raster, options, runtime, schedule);
  });
  rest.second.output(rest.edges, ports.outputs[0]);

  const auto with_share = [&](std::uint64_t quarters) {
    Schedule part = schedule;
    if (part.device_memory) part.device_memory = *part.device_memory / 4 * quarters;
    if (part.pinned_memory) part.pinned_memory = *part.pinned_memory / 2;
    return part;
  };
  try {
    return {runtime.prepare(first, with_share(3)), runtime.prepare(rest.join),
            runtime.prepare(rest.second, with_share(1))};
  } catch (const InputError& error) {
    if (!schedule.device_memory && !schedule.pinned_memory) throw;
    throw InputError(std::string(error.what()) + " (canny's two passes share each budget)");
  }
}

void check_image(const std::string& name, const Array& array) {
  check_pixels("canny", name, array);
  const auto& shape = array.shape;
  const bool image = shape.size() == 2 || (shape.size() == 3 && shape[2] >= 1 && shape[2] <= 4);
  if (!image || Raster(array).columns >> 28 != 0) {
    throw InputError(
        name + " is " + to_string(array) +
        ", but canny takes 2 or 3 axes: rows, under 2^28 columns, and 1 to 4 channels; reshape it");
  }
}

Program for_inputs(const command::Call& call, const std::vector<command::Input>& inputs) {
  check_one_picture("canny", inputs[0]);
  check_image(inputs[0].source.name, inputs[0].array);
  return canny_program(inputs[0].array, {call.number("low"), call.number("high"),
                                         inputs[0].appearance.largest_value});
}

/// Edges lie where the picture's features do, but have none of its colours.
Appearance appearance_of_edges(const command::Call&, const std::vector<command::Input>& inputs) {
  return {.orientation = inputs[0].appearance.orientation};
}

std::vector<command::Input> generate(const command::Call& call, std::uint64_t size) {
  return {hills(square_array(call, Type::u8, size))};
}

}  // namespace

Program canny_program(const Array& array, CannyOptions options) {
  check_image("the image", array);
  options.samples_per_pixel = Raster(array).channels;
  check_canny(options);
  const auto link = [=](ChainBuilder& chain) {
    auto [join, second, edges] = with_pixel_type(array, [&]<class T>(T) {
      return add_first_pass(chain.job(), chain.input<T>("image"), Raster(array), options,
                            chain.runtime(), chain.schedule());
    });
    chain.begin_pass(std::move(join), std::move(second));
    chain.output(edges);
  };
  return {.name = "canny",
          .inputs = {array},
          .outputs = {{Type::u8, {array.shape[0], array.shape[1]}}},
          .prepare =
              [=](Runtime& runtime, const Schedule& schedule, const Ports& ports) {
                return prepare_alone(array, options, runtime, schedule, ports);
              },
          .reference = [=](const Ports& ports) { canny_reference(array, options, ports); },
          .link = {.add = link, .has_halo = true}};
}

command::Entry canny_entry() {
  return {.name = "canny",
          .summary = "Canny's edges, equal to OpenCV's",
          .inputs = {"IMAGE"},
          .options = {{"low", "50", "a gradient above this continues an edge"},
                      {"high", "150", "a gradient above this starts an edge"}},
          .program = for_inputs,
          .generate = generate,
          .kernels = canny_kernels(),
          .appearance = appearance_of_edges,
          .chains = command::Chaining::anywhere};
}

}  // namespace sluice::pipelines
