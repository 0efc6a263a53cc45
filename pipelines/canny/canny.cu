#include "canny/canny.hpp"

#include <cmath>
#include <limits>
#include <memory>

#include <sluice/error.hpp>

#include "canny/classify.hpp"
#include "canny/hysteresis.hpp"
#include "grid/groups.hpp"

namespace sluice::pipelines {
namespace {

/// Larger planes are ordinary memory, and pass through the ring.
constexpr std::uint64_t most_pinned_planes = 128_MiB;

std::uint64_t words_of(std::uint64_t columns) { return divide_up(columns, word_bits); }

int threshold(double value) {
  return static_cast<int>(std::floor(std::clamp(value, -1.0, 4096.0)));
}

/// The first pass: from the image to both planes, with every edge followed to its chunk's ends.
template <class T>
void find_edges(Pipeline& job, Channel<T> image, std::uint64_t rows, std::uint64_t columns,
                const CannyOptions& options, const std::shared_ptr<Planes>& planes) {
  const std::uint64_t words = words_of(columns);
  const auto pixels = static_cast<double>(columns);
  const auto strong =
      job.channel<Word>({.width = words, .name = "strong", .every = job.every(image)});
  const auto weak = job.channel_like<Word>(strong, "weak");
  const auto edges = job.channel_like<Word>(strong, "edges");

  const auto classify = [=](Chunk& chunk, Rows<const T> in, Rows<Word> is_strong,
                            Rows<Word> is_weak) {
    run_blocks(
        chunk.stream(),
        Classify<T>{in, is_strong, is_weak, static_cast<std::int64_t>(rows),
                    static_cast<std::int64_t>(columns), static_cast<int>(options.samples_per_pixel),
                    threshold(std::min(options.low, options.high)),
                    threshold(std::max(options.low, options.high)), options.white.value_or(0)});
  };
  job.stage("classify", reads(image, {.before = 2, .after = 2}), writes(strong), writes(weak),
            classify)
      .on_cpu(classify)
      .cost(
          {.operations = 150 * pixels, .bytes = static_cast<double>(job.width(image) * sizeof(T))});

  using In = Rows<const Word>;
  const auto nodes = [words](std::uint64_t items) { return items * words * word_bits + 1; };
  const auto begin_chunk = [planes, most = most_canny_rows(columns)](const Chunk& chunk) {
    if (chunk.items() > most)
      throw InputError("a chunk has 2^32 pixels or more; lower it to " + std::to_string(most) +
                       " rows");
    planes->mark_seam(chunk.first());
  };
  const auto parents =
      job.scratch([nodes](std::uint64_t items) { return nodes(items) * sizeof(Node); });
  job.stage("hysteresis", reads(strong), reads(weak), writes(edges), uses(parents),
            [begin_chunk](Chunk& chunk, In is_strong, In is_weak, Rows<Word> out,
                          std::span<std::byte> room) {
              begin_chunk(chunk);
              hysteresis(chunk.stream(), is_strong, is_weak, out,
                         Forest(reinterpret_cast<Node*>(room.data())));
            })
      .on_cpu([begin_chunk, nodes](Chunk& chunk, In is_strong, In is_weak, Rows<Word> out) {
        begin_chunk(chunk);
        std::vector<Node> room(nodes(chunk.items()));
        hysteresis(nullptr, is_strong, is_weak, out, Forest(room.data()));
      })
      .cost({.operations = 100 * pixels, .bytes = 8 * pixels});

  job.output(weak, write_memory(planes->weak(), "weak pixels"));
  job.output(edges, write_memory(planes->edges(), "edges"));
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
Channel<std::uint8_t> paint_edges(Pipeline& job, const std::shared_ptr<Planes>& planes,
                                  std::uint64_t columns) {
  const auto pixels = static_cast<double>(columns);
  Source bits = read_memory(planes->edges());
  bits.owner = planes;
  const auto edges =
      job.input<Word>(std::move(bits), {.width = words_of(columns), .name = "edges"});
  const auto picture = job.channel<std::uint8_t>({.width = columns, .name = "picture"});
  job.for_each("paint", reads(edges), writes(picture), Paint{})
      .cost({.operations = 50 * pixels, .bytes = pixels});
  return picture;
}

}  // namespace

void check_canny(const CannyOptions& options) {
  if (std::isnan(options.low) || std::isnan(options.high))
    throw InputError("a threshold of canny is NaN; give two numbers");
  if (options.white == 0) throw InputError("canny's white is 0; make it the largest sample");
  if (options.samples_per_pixel > 4)
    throw InputError("canny takes 1 to 4 samples_per_pixel; make the image grey or RGB");
}

std::uint64_t most_canny_rows(std::uint64_t columns) {
  return std::numeric_limits<Node>::max() / (words_of(columns) * word_bits);
}

std::vector<Launch> canny_kernels() {
  return {block_launch<Classify<std::uint8_t>>("classify"),
          block_launch<Hysteresis<Sweep::link>>("hysteresis")};
}

}  // namespace sluice::pipelines

namespace sluice::ops {

template <Pixel T>
CannyRest canny(Pipeline& job, Channel<T> image, Count rows, const Runtime& runtime,
                const CannyOptions& options) {
  using namespace pipelines;
  check_canny(options);
  const std::uint64_t columns =
      groups_in(job.width(image), options.samples_per_pixel, "canny", "samples_per_pixel");
  const std::uint64_t words = words_of(columns);
  const bool pin = options.pin && checked_product(rows, 2 * words * sizeof(Word), "the image") <=
                                      most_pinned_planes;
  const auto planes = std::make_shared<Planes>(runtime.device(), rows, words,
                                               pin ? Memory::pinned : Memory::pageable);

  find_edges(job, image, rows, columns, options, planes);
  CannyRest rest{join_seams(planes, runtime.threads()), {}, {}};
  rest.edges = paint_edges(rest.second, planes, columns);
  return rest;
}

template decltype(canny<std::uint8_t>) canny<std::uint8_t>;
template decltype(canny<std::uint16_t>) canny<std::uint16_t>;

}  // namespace sluice::ops
