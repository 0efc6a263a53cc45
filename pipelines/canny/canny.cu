#include "canny/canny.hpp"

#include <cmath>
#include <limits>
#include <memory>

#include <sluice/error.hpp>

#include "canny/classify.hpp"
#include "canny/hysteresis.hpp"
#include "grid/raster.hpp"

namespace sluice::pipelines {
namespace {

/// Larger planes are ordinary memory, and pass through the ring.
constexpr std::uint64_t most_pinned_planes = 128_MiB;
constexpr std::uint64_t most_nodes = std::numeric_limits<Node>::max();

std::uint64_t words_of(const Raster& raster) { return divide_up(raster.columns, word_bits); }

int threshold(double value) {
  return static_cast<int>(std::floor(std::clamp(value, -1.0, 4096.0)));
}

/// The first pass: from the image to both planes, with every edge followed to its chunk's ends.
template <class T>
Pipeline find_edges(const Source& source, const Raster& raster, const CannyOptions& options,
                    const std::shared_ptr<Planes>& planes) {
  const std::uint64_t words = words_of(raster);
  const auto pixels = static_cast<double>(raster.columns);
  Pipeline job;
  const auto image = job.input<T>(source, {.width = raster.width(), .name = "image"});
  const auto strong = job.channel<Word>({.width = words, .name = "strong"});
  const auto weak = job.channel<Word>({.width = words, .name = "weak"});
  const auto edges = job.channel<Word>({.width = words, .name = "edges"});

  const auto classify = [=](Chunk& chunk, Rows<const T> in, Rows<Word> is_strong,
                            Rows<Word> is_weak) {
    run_blocks(
        chunk.stream(),
        Classify<T>{in, is_strong, is_weak, static_cast<std::int64_t>(raster.rows),
                    static_cast<std::int64_t>(raster.columns), static_cast<int>(raster.channels),
                    threshold(std::min(options.low, options.high)),
                    threshold(std::max(options.low, options.high)), options.white.value_or(0)});
  };
  job.stage("classify", reads(image, {.before = 2, .after = 2}), writes(strong), writes(weak),
            classify)
      .on_cpu(classify)
      .cost({.operations = 150 * pixels, .bytes = static_cast<double>(raster.width() * sizeof(T))});

  using In = Rows<const Word>;
  const auto nodes = [words](std::uint64_t rows) { return rows * words * word_bits + 1; };
  const auto parents =
      job.scratch([nodes](std::uint64_t rows) { return nodes(rows) * sizeof(Node); });
  job.stage("hysteresis", reads(strong), reads(weak), writes(edges), uses(parents),
            [planes](Chunk& chunk, In is_strong, In is_weak, Rows<Word> out,
                     std::span<std::byte> room) {
              planes->mark_seam(chunk.first());
              hysteresis(chunk.stream(), is_strong, is_weak, out,
                         Forest(reinterpret_cast<Node*>(room.data())));
            })
      .on_cpu([planes, nodes](Chunk& chunk, In is_strong, In is_weak, Rows<Word> out) {
        planes->mark_seam(chunk.first());
        std::vector<Node> room(nodes(chunk.items()));
        hysteresis(nullptr, is_strong, is_weak, out, Forest(room.data()));
      })
      .cost({.operations = 100 * pixels, .bytes = 8 * pixels});

  job.output(weak, write_memory(planes->weak(), "weak pixels"));
  job.output(edges, write_memory(planes->edges(), "edges"));
  return job;
}

/// The global step, on the runtime's workers. Its tasks share the planes through atomics.
TaskGraph join_seams(const std::shared_ptr<Planes>& planes, std::uint64_t parts) {
  TaskGraph graph;
  for (std::uint64_t part = 0; part < parts; ++part)
    graph.host("join seams", {}, [=] { planes->join(part, parts); });
  return graph;
}

struct Paint {
  SLUICE_FN void operator()(Position at, Rows<const Word> edges, Rows<std::uint8_t> out) const {
    const Word bit = edges(at.item, at.column / word_bits) >> at.column % word_bits & 1;
    out(at.item, at.column) = bit != 0 ? 255 : 0;
  }
};

/// The second pass: from bits to bytes.
Pipeline paint_edges(const Planes& planes, const Raster& raster, const Sink& sink) {
  const auto pixels = static_cast<double>(raster.columns);
  Pipeline job;
  const auto edges = job.input(planes.edges(), {.width = words_of(raster), .name = "edges"});
  const auto picture = job.channel<std::uint8_t>({.width = raster.columns, .name = "picture"});
  job.for_each("paint", reads(edges), writes(picture), Paint{})
      .cost({.operations = 50 * pixels, .bytes = pixels});
  job.output(picture, sink);
  return job;
}

Steps prepare(const Array& array, const CannyOptions& options, Runtime& runtime, Schedule schedule,
              const Ports& ports) {
  const Raster raster(array);
  const std::uint64_t words = words_of(raster);
  const bool pin = !schedule.pinned_memory && schedule.staging != false &&
                   2 * raster.rows * words * sizeof(Word) <= most_pinned_planes;
  const auto planes = std::make_shared<Planes>(runtime.device(), raster.rows, words,
                                               pin ? Memory::pinned : Memory::pageable);

  // A chunk's pixels are numbered in 32 bits. Only a chunk size that the user set, or the sync
  // layout, can ask for a chunk with more pixels than that.
  const std::uint64_t most_rows = most_nodes / (words * word_bits);
  if (raster.rows > most_rows && (schedule.chunk || schedule.layout == Layout::sync))
    schedule.chunk = std::min<std::uint64_t>(schedule.chunk.value_or(most_rows), most_rows);

  // Both passes hold their memory at once, so they share the budgets. The first needs more.
  const auto with_share = [&](std::uint64_t quarters) {
    Schedule part = schedule;
    if (part.device_memory) part.device_memory = *part.device_memory / 4 * quarters;
    if (part.pinned_memory) part.pinned_memory = *part.pinned_memory / 2;
    return part;
  };
  const auto find = array.type == Type::u8 ? find_edges<std::uint8_t> : find_edges<std::uint16_t>;
  try {
    // The first step keeps the planes alive.
    return {runtime.prepare(find(ports.inputs[0], raster, options, planes), with_share(3)),
            runtime.prepare(join_seams(planes, runtime.threads())),
            runtime.prepare(paint_edges(*planes, raster, ports.outputs[0]), with_share(1))};
  } catch (const InputError& error) {
    if (!schedule.device_memory && !schedule.pinned_memory) throw;
    throw InputError(std::string(error.what()) + " (canny's two passes share each budget)");
  }
}

void check_image(const std::string& name, const Array& array) {
  check_pixels("canny", name, array);
  const auto& shape = array.shape;
  const bool image = shape.size() == 2 || (shape.size() == 3 && shape[2] >= 1 && shape[2] <= 4);
  if (!image || Raster(array).columns > most_nodes / 16) {
    throw InputError(
        name + " is " + to_string(array) +
        ", but canny takes 2 or 3 axes: rows, under 2^28 columns, and 1 to 4 channels; reshape it");
  }
}

Program for_inputs(const command::Call& call, const std::vector<command::Input>& inputs) {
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

Program canny_program(const Array& array, const CannyOptions& options) {
  check_image("the image", array);
  if (std::isnan(options.low) || std::isnan(options.high))
    throw InputError("a threshold of canny is NaN; give two numbers");
  if (options.white == 0) throw InputError("canny's white is 0; make it the largest sample");
  return {.name = "canny",
          .inputs = {array},
          .outputs = {{Type::u8, {array.shape[0], array.shape[1]}}},
          .prepare =
              [=](Runtime& runtime, const Schedule& schedule, const Ports& ports) {
                return prepare(array, options, runtime, schedule, ports);
              },
          .reference = [=](const Ports& ports) { canny_reference(array, options, ports); }};
}

command::Entry canny_entry() {
  return {.name = "canny",
          .summary = "Canny's edges, equal to OpenCV's",
          .inputs = {"IMAGE"},
          .options = {{"low", "50", "a gradient above this continues an edge"},
                      {"high", "150", "a gradient above this starts an edge"}},
          .program = for_inputs,
          .generate = generate,
          .kernels = {block_launch<Classify<std::uint8_t>>("classify"),
                      block_launch<Hysteresis<Sweep::link>>("hysteresis")},
          .appearance = appearance_of_edges};
}

}  // namespace sluice::pipelines
