// k-means and heat at 2 GiB, against plain CUDA programs that have the same kernels and upload once
// from pinned memory. All take their device memory before they are timed.

#include <cuda_runtime.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <iostream>
#include <string_view>

#include <sluice/sluice.hpp>

#include "benchmarks/contest.hpp"
#include "heat/heat.hpp"
#include "heat/step.hpp"
#include "kmeans/assign.hpp"
#include "kmeans/kmeans.hpp"

namespace {

using namespace sluice;
using namespace sluice::pipelines;
using contest::Arrays;

constexpr int timed_rounds = 15;

void check(cudaError_t status) {
  if (status != cudaSuccess) throw Error(cudaGetErrorString(status));
}

void copy(void* to, const void* from, std::uint64_t bytes, const Stream& stream) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream.handle()));
}

contest::Row row_of(std::string name, const Program& program, Runtime& runtime,
                    const Arrays& arrays, const Schedule& schedule = {}) {
  Steps steps = program.prepare(runtime, schedule, arrays.ports);
  const auto plan =
      std::ranges::find_if(steps, [](const Step& step) { return step.plan().has_value(); });
  std::cout << name << '\n' << *plan->plan() << std::flush;
  return {std::move(name), &arrays, [steps]() mutable { run(steps); }};
}

/// Holds each result against the first, which is the plain program's.
bool hold_alike(const std::string& title, std::vector<contest::Row> rows, float tolerance) {
  std::vector<float> expected;
  return contest::hold(title, std::move(rows), timed_rounds, [&](const Arrays& arrays) {
    const auto got = values_of<float>(arrays.ports.outputs[0]);
    if (expected.empty()) expected.assign(got.begin(), got.end());
    return std::ranges::equal(got, expected,
                              [&](float a, float b) { return std::abs(a - b) <= tolerance; });
  });
}

bool time_kmeans(Runtime& runtime) {
  const Device& device = runtime.device();
  constexpr std::uint64_t dimensions = 32;
  constexpr std::uint64_t budget = 1536_MiB;
  const KmeansOptions options;
  const Array array{Type::f32, {2_GiB / sizeof(float) / dimensions, dimensions}};
  const Program program = kmeans_program(array, options);
  const std::vector sources{command::random_input(array, 1).source};
  const Arrays pinned(device, Memory::pinned, sources, program.outputs[0].bytes());
  const Arrays ordinary(device, Memory::pageable, sources, program.outputs[0].bytes());

  const Stream stream(device);
  const Buffer<float> points(device, array.values());
  const Buffer<float> centres(device, options.clusters * dimensions);
  const Buffer<double> sums(device, options.clusters * (dimensions + 1));
  const Buffer<double> host_sums(device, sums.size(), {Memory::pinned});
  const auto in = values_of<float>(pinned.ports.inputs[0]);
  const auto plain = [&] {
    const auto now = values_of<float>(pinned.ports.outputs[0]);
    std::copy_n(in.begin(), now.size(), now.begin());
    copy(points.data(), in.data(), in.size_bytes(), stream);
    Chunk all(0, 0, array.items(), stream.handle(), {});
    for (std::uint64_t round = 0; round < options.iterations; ++round) {
      copy(centres.data(), now.data(), now.size_bytes(), stream);
      check(cudaMemsetAsync(sums.data(), 0, bytes_of(sums), stream.handle()));
      AssignOnGpu{}(all, {points.data(), array.items(), dimensions, 0}, centres.span(),
                    sums.span());
      copy(host_sums.data(), sums.data(), bytes_of(sums), stream);
      stream.synchronize();
      move_centres(now, host_sums.span(), dimensions);
    }
  };
  // All of the points once, and then for each later round those that pass the budget.
  const auto link_alone = [&] {
    copy(points.data(), in.data(), in.size_bytes(), stream);
    for (std::uint64_t round = 1; round < options.iterations; ++round)
      copy(points.data(), in.data(), in.size_bytes() - budget, stream);
    stream.synchronize();
  };

  return hold_alike(
      "k-means, 2 GiB of 32 dimensions, 16 centres, 20 rounds",
      {{"plain CUDA, pinned", &pinned, plain, true},
       row_of("Sluice, pinned", program, runtime, pinned),
       row_of("Sluice, ordinary memory", program, runtime, ordinary),
       row_of("Sluice in 1.5 GiB, pinned", program, runtime, pinned, {.device_memory = budget}),
       {"the link alone, for 1.5 GiB", nullptr, link_alone}},
      1e-5F);
}

bool time_heat(Runtime& runtime, std::uint64_t steps) {
  const Device& device = runtime.device();
  const Array array{Type::f32, {2048, 512, 512}};
  const std::uint64_t planes = array.items();
  const std::uint64_t width = array.width();
  const HeatOptions options{.steps = steps};
  const HeatGrid grid{true, 512, options.rate};
  const Program program = heat_program(array, options);
  const std::vector sources{command::random_input(array, 1).source};
  const Arrays pinned(device, Memory::pinned, sources, array.bytes());
  const Arrays ordinary(device, Memory::pageable, sources, array.bytes());

  // Each volume has a plane before and after it, for the missing neighbours.
  const Stream stream(device);
  const Buffer<float> volumes(device, 2 * (planes + 2) * width);
  const auto plain = [&] {
    float* now = volumes.data() + width;
    float* next = now + (planes + 2) * width;
    copy(now, pinned.inputs[0].data(), array.bytes(), stream);
    for (std::uint64_t step = 0; step < steps; ++step, std::swap(now, next)) {
      copy(now - width, now, width * sizeof(float), stream);
      copy(now + planes * width, now + (planes - 1) * width, width * sizeof(float), stream);
      heat_step({now, planes, width, 0}, {next, planes, width, 0}, grid).on_gpu(stream.handle());
    }
    copy(pinned.output.data(), now, array.bytes(), stream);
    stream.synchronize();
  };

  std::vector<contest::Row> rows{{"plain CUDA, pinned", &pinned, plain, true},
                                 row_of("Sluice, pinned", program, runtime, pinned)};
  if (steps == 1) {
    Pipeline job;
    const auto result = job.channel<float>({.width = width});
    job.stage("heat",
              reads(job.input<float>(pinned.ports.inputs[0], {.width = width}),
                    {.before = 1, .after = 1}),
              writes(result), [&](Chunk& chunk, auto in, auto out) {
                heat_step(in, out, grid).on_gpu(chunk.stream());
              });
    job.output(result, pinned.ports.outputs[0]);
    rows.push_back({"Sluice, as a stage that does not iterate", &pinned,
                    [plan = runtime.prepare(job)]() mutable { plan.run(); }});
  } else {
    rows.push_back(row_of("Sluice, ordinary memory", program, runtime, ordinary));
    rows.push_back(
        row_of("Sluice in 1 GiB, pinned", program, runtime, pinned, {.device_memory = 1_GiB}));
    rows.push_back(
        row_of("Sluice in 128 MiB, pinned", program, runtime, pinned, {.device_memory = 128_MiB}));
  }
  return hold_alike("heat, 2048 x 512 x 512, " + std::to_string(steps) + " steps", std::move(rows),
                    0);
}

}  // namespace

int main() try {
  Runtime runtime({.backend = Backend::cuda});
  std::cout << runtime.device().properties().name << '\n';
  const std::vector right{time_kmeans(runtime), time_heat(runtime, 100), time_heat(runtime, 1)};
  return std::ranges::count(right, false) == 0 ? 0 : 1;
} catch (const Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
