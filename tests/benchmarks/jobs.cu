// Jobs that are more than maps, against their floors.
//
//   bench_jobs                          more than 2^32 items; halos, totals, filters and libraries
//   bench_jobs file [FOLDER [SIZE]]     a file of 16 GiB through `sluice run scale`

#include <cstdio>
#include <string_view>

#include <sluice/device/buffer.hpp>
#include <sluice/error.hpp>
#include <sluice/measure/compare.hpp>

#include "jobs.hpp"

using namespace sluice;

namespace jobs {
namespace {

/// Differs between places that are 2^32 apart.
SLUICE_FN std::uint8_t hash(std::uint64_t i) {
  return static_cast<std::uint8_t>(i * 0x9e3779b97f4a7c15 >> 56);
}

struct AddHash {
  SLUICE_FN void operator()(Position at, Rows<const std::uint8_t> in,
                            Rows<std::uint8_t> out) const {
    const std::uint64_t place = in.first() + static_cast<std::uint64_t>(at.item);
    out[at.item] = static_cast<std::uint8_t>(in[at.item] + hash(place));
  }
};

struct One {
  SLUICE_FN std::uint8_t operator()(std::uint8_t) const { return 1; }
};

bool many_items(Bench& bench) {
  const auto first = [](std::uint64_t i) { return static_cast<std::uint8_t>(i % 251); };
  const auto values = bench.input<std::uint8_t>(bench.memory.size(), first);
  std::uint64_t counted = 0;
  Pipeline job;
  const auto sums = job.channel<std::uint8_t>();
  job.for_each("add", reads(job.input(values)), writes(sums), AddHash{});
  job.output(sums, values);
  job.output(job.reduce("count", std::uint64_t{0}, std::plus<>{}, job.map("one", One{}, sums)),
             counted);

  bool all_right = true;
  int runs = 0;
  for (const Schedule& schedule : {Schedule{}, Schedule{.layout = Layout::sync}}) {
    const Result result = bench.runtime.run(job, schedule);
    ++runs;
    const bool right =
        std::exchange(counted, 0) == values.size() && for_all(values.size(), [&](std::uint64_t i) {
          return values[i] == static_cast<std::uint8_t>(first(i) + runs * hash(i));
        });
    std::printf("%lu items in %lu chunk(s): %s\n", result.items, result.chunks,
                right ? "right" : "WRONG");
    all_right = all_right && right;
  }
  return all_right;
}

constexpr std::int64_t columns = 16384;

/// Whole numbers, so that any order of sums gives the same bits.
struct Stencil {
  float weights[9];

  template <class Pixel>
  SLUICE_FN float at(std::int64_t row, std::int64_t column, Pixel pixel) const {
    float sum = 0;
    for (int i = 0; i < 9; ++i) {
      sum += weights[i] *
             pixel(row + i / 3 - 1, std::clamp<std::int64_t>(column + i % 3 - 1, 0, columns - 1));
    }
    return sum;
  }
  SLUICE_FN void operator()(Position p, Rows<const float> in, Rows<float> out) const {
    out(p.item, p.column) = at(p.item, p.column, in);
  }
};

struct HostImage {
  SLUICE_FN float operator()(std::int64_t row, std::int64_t column) const {
    return pixels[std::clamp<std::int64_t>(row, 0, rows - 1) * columns + column];
  }
  const float* pixels;
  std::int64_t rows;
};

bool halo_chain(Bench& bench) {
  constexpr Stencil blur{{1, 2, 1, 2, 4, 2, 1, 2, 1}};
  constexpr Stencil gradient{{-1, -2, -1, 0, 0, 0, 1, 2, 1}};
  const auto image = bench.input<float>(bench.bytes / sizeof(float), hash);
  const auto result = bench.output<float>(image.size());
  Pipeline job;
  const auto blurred = job.channel<float>({.width = columns});
  const auto edges = job.channel<float>({.width = columns});
  job.for_each("blur", reads(job.input(image, {.width = columns}), {1, 1}), writes(blurred), blur);
  job.for_each("gradient", reads(blurred, {1, 1}), writes(edges), gradient);
  job.output(edges, result);

  return bench.measure("halo chain", job, [&] {
    float* const between = image.data() + image.size();
    const auto apply = [&](const Stencil& stencil, const float* from, std::uint64_t i) {
      const auto place = static_cast<std::int64_t>(i);
      const HostImage pixels{from, static_cast<std::int64_t>(image.size()) / columns};
      return stencil.at(place / columns, place % columns, pixels);
    };
    on_all_cores(image.size(), [&](std::uint64_t i) { between[i] = apply(blur, image.data(), i); });
    return for_all(image.size(),
                   [&](std::uint64_t i) { return result[i] == apply(gradient, between, i); });
  });
}

__global__ void count_bytes(Rows<const std::uint32_t> words, std::uint64_t* bins) {
  __shared__ unsigned local[256];
  local[threadIdx.x] = 0;
  __syncthreads();
  for (std::uint64_t i = blockIdx.x * 256 + threadIdx.x; i < words.size(); i += gridDim.x * 256) {
    const std::uint32_t word = words[i];
    for (int shift = 0; shift < 32; shift += 8) atomicAdd(&local[word >> shift & 255], 1);
  }
  __syncthreads();
  atomic_add(bins[threadIdx.x], local[threadIdx.x]);
}

bool histogram(Bench& bench) {
  const auto bytes = bench.input<std::uint8_t>(bench.bytes, hash);
  const std::span words(reinterpret_cast<const std::uint32_t*>(bytes.data()), bytes.size() / 4);
  const auto count = [](auto values, auto& bins) {
    for (const std::byte byte : std::as_bytes(std::span(values.data(), values.size())))
      ++bins[static_cast<std::size_t>(byte)];
  };
  std::vector<std::uint64_t> counts(256);
  Pipeline job;
  const auto bins = job.resident<std::uint64_t>(256);
  job.stage("count", reads(job.input(words)), accumulates(bins),
            [](Chunk& chunk, auto in, auto partial) {
              count_bytes<<<1024, 256, 0, chunk.stream()>>>(in, partial.data());
            })
      .on_cpu([&](Chunk&, auto in, auto partial) { count(in, partial); });
  job.output(bins, counts);
  return bench.measure("histogram", job, [&] {
    std::vector<std::uint64_t> expected(256);
    count(words, expected);
    return counts == expected;
  });
}

bool measure_all() {
  Runtime runtime;
  const bool gpu = runtime.backend() == Backend::cuda;
  const std::uint64_t bytes = gpu ? 1_GiB : 4_MiB;
  const Buffer<std::byte> memory(runtime.device(), 4 * bytes + 12345, {Memory::pageable});
  Bench bench{runtime, memory.span(), bytes};
  const auto attempt = [&](bool (*row)(Bench&)) {
    try {
      return row(bench);
    } catch (const std::exception& error) {
      std::printf("FAILED: %s\n", error.what());
      return false;
    }
  };

  bool right = attempt(many_items);
  std::printf("\n%s medians in ms, from pinned memory, on %s\n", gpu ? "Measured" : "Simulated",
              runtime.device().properties().name.c_str());
  std::printf("%-20s %8s %6s %8s %8s %8s %8s %14s\n", "job", "input", "chunks", "sync", "overlap",
              "floor", "kernels", "overlap/floor");
  for (const auto row : {halo_chain, histogram, cub_filter}) right = attempt(row) && right;
  if (!gpu) {
    std::printf("Thrust, cuBLAS and cuFFT: skipped, since there is no GPU\n");
    return right;
  }
  bench.bytes = 256_MiB;
  for (const auto row : {thrust_scan, cublas_product, cufft_batches}) right = attempt(row) && right;
  return right;
}

}  // namespace

bool Bench::measure(const char* name, const Pipeline& job, const std::function<bool()>& right) {
  const Result result = runtime.run(job);
  const bool as_on_host = right();
  const Comparison times = compare(runtime, job, {.repeat = 7});
  const Comparison::Row& overlap = times.row("overlap-pinned");
  std::printf("%-20s %8s %6lu %8.2f %8.2f %8.2f %8.2f %14.2f  %s\n", name,
              format_size(bytes).c_str(), overlap.plans.front().chunks.value_or(result.chunks),
              times.row("sync-pinned").time.median_ms, overlap.time.median_ms,
              times.floor.time.median_ms, times.floor.kernels_ms,
              overlap.time.median_ms / times.floor.time.median_ms,
              !as_on_host        ? "WRONG"
              : times.verified() ? "right"
                                 : "SCHEDULES DIFFER");
  return as_on_host && times.verified();
}

}  // namespace jobs

int main(int argc, char** argv) try {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  if (argc == 1) return jobs::measure_all() ? 0 : 1;
  if (argv[1] != std::string_view("file") || argc > 4)
    throw InputError("usage: bench_jobs [file [FOLDER [SIZE]]]");
  return jobs::scale_files(argc > 2 ? argv[2] : ".", argc > 3 ? parse_size(argv[3]) : 16_GiB) ? 0
                                                                                              : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
