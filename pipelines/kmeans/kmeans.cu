#include "kmeans/kmeans.hpp"

#include <algorithm>
#include <functional>
#include <memory>
#include <vector>

#include <sluice/error.hpp>
#include <sluice/graph/float16.hpp>

#include "kmeans/assign.hpp"

namespace sluice::pipelines {
namespace {

/// The kernels count clusters and dimensions in 32 bits.
constexpr std::uint64_t most_count = std::uint64_t{1} << 30;

void check_points(const std::string& name, const Array& array, std::uint64_t clusters) {
  const std::string what = name + " is " + to_string(array);
  if (array.type != Type::f32) throw InputError(what + ", but kmeans works on float32; convert it");
  if (array.shape.size() != 2 || array.width() == 0 || array.width() > most_count) {
    throw InputError(what +
                     ", but kmeans needs 2 axes, with 1 to 2^30 values in the row of each point; "
                     "reshape it, or give a raw file its --shape");
  }
  if (clusters == 0 || clusters > std::min(array.items(), most_count)) {
    throw InputError(what + ", so its " + std::to_string(array.items()) + " points cannot make " +
                     std::to_string(clusters) +
                     " clusters; make --clusters at least 1, and no more than the points");
  }
}

/// What the steps share.
struct Means {
  std::vector<float> centres;
  std::vector<double> sums;
};

struct Points {
  Channel<float> channel;
  /// Forgets what is on the device, and reads the first points.
  std::function<void(std::vector<float>& first)> restart;
};

/// Points that are stored as float16 stay so on the device, where twice as many then fit.
Points keep_points(Runtime& runtime, Pipeline& job, const Source& source,
                   std::uint64_t dimensions) {
  const KeepOptions options{.within_plan_budget = true, .name = "points"};
  const auto stored = stored_float16(source);
  if (!stored) {
    const auto kept = runtime.keep<float>(source, options);
    return {job.input(kept, {.width = dimensions}), [kept](std::vector<float>& first) {
              kept.changed();
              kept.read(0, first);
            }};
  }
  const auto kept = runtime.keep<std::uint16_t>(*stored, options);
  return {job.map("widen", WidenFloat16{}, job.input(kept, {.width = dimensions})),
          [kept](std::vector<float>& first) {
            std::vector<std::uint16_t> narrow(first.size());
            kept.changed();
            kept.read(0, narrow);
            std::ranges::transform(narrow, first.begin(), WidenFloat16{});
          }};
}

Steps prepare(Runtime& runtime, const Schedule& schedule, const Ports& ports,
              std::uint64_t dimensions, const KmeansOptions& options) {
  const auto means =
      std::make_shared<Means>(Means{std::vector<float>(options.clusters * dimensions),
                                    std::vector<double>(options.clusters * (dimensions + 1))});
  Pipeline round;
  const Points points = keep_points(runtime, round, ports.inputs[0], dimensions);
  const auto centres = round.resident(means->centres);
  const auto sums = round.resident(means->sums);
  const auto values = static_cast<double>(dimensions);
  round.stage("assign", reads(points.channel), reads(centres), accumulates(sums), AssignOnGpu{})
      .on_cpu(AssignOnCpu{})
      .allow_cuda_graph()
      .cost({.operations = (3.0 * static_cast<double>(options.clusters) + 16) * values});
  round.output(sums, means->sums);
  Plan rounds = runtime.prepare(round, schedule);

  // A job of no items, since only a pipeline writes to any kind of sink, and once for all ranks.
  Pipeline last;
  last.input(std::span<const float>());
  const auto result = last.resident(means->centres);
  last.output(result, ports.outputs[0]);
  Plan write = runtime.prepare(last, {.pinned_memory = schedule.pinned_memory});

  const auto use_centres = [=](Plan& plan) mutable {
    plan.bind(centres, means->centres);
    write.bind(result, means->centres);
  };
  const auto start = [=, use = use_centres]() mutable {
    points.restart(means->centres);
    use(rounds);
  };
  const auto move = [=, use = use_centres](Plan& plan) mutable {
    move_centres(means->centres, means->sums, dimensions);
    use(plan);
  };
  return {{"take the first rows as centres", start}, {rounds, options.iterations, move}, write};
}

Program for_inputs(const command::Call& call, const std::vector<command::Input>& inputs) {
  const KmeansOptions options{call.count("clusters"), call.count("iterations", 0)};
  check_points(inputs[0].source.name, inputs[0].array, options.clusters);
  return kmeans_program(inputs[0].array, options);
}

std::vector<command::Input> generate(const command::Call& call, std::uint64_t size) {
  constexpr std::uint64_t dimensions = 32;
  const auto shape =
      call.raw.shape.value_or(std::vector{divide_up(size, dimensions * sizeof(float)), dimensions});
  return {command::random_input({call.raw.type.value_or(Type::f32), shape}, 1)};
}

}  // namespace

Program kmeans_program(const Array& points, const KmeansOptions& options) {
  check_points("the array of points", points, options.clusters);
  return {.name = "kmeans",
          .inputs = {points},
          .outputs = {{Type::f32, {options.clusters, points.width()}}},
          .prepare =
              [=](Runtime& runtime, const Schedule& schedule, const Ports& ports) {
                return prepare(runtime, schedule, ports, points.width(), options);
              },
          .reference = [=](const Ports& ports) { kmeans_reference(points, options, ports); },
          // The order of the sums can change a centre's last bit, and so a few points' clusters.
          .tolerance = 1e-4,
          .shares_only_residents = true};
}

command::Entry kmeans_entry() {
  return {.name = "kmeans",
          .summary = "the centres of clusters, by Lloyd's method on points that stay on the device",
          .inputs = {"POINTS"},
          .options = {{"clusters", "16", "the centres to find, starting from the first rows"},
                      {"iterations", "20", "the rounds"}},
          .program = for_inputs,
          .generate = generate,
          .chains = command::Chaining::anywhere};
}

}  // namespace sluice::pipelines
