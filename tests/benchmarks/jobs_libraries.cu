// The library stages of the examples, at a size that can be timed.

#include <cublas_v2.h>
#include <cufft.h>
#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/scan.h>
#include <thrust/transform.h>

#include <cmath>
#include <cub/device/device_select.cuh>

#include <sluice/error.hpp>

#include "jobs.hpp"

using namespace sluice;

namespace jobs {
namespace {

template <class Status>
void check(Status status) {
  if (status != Status{})
    throw DeviceError("a library call gave status " + std::to_string(static_cast<int>(status)));
}

struct Record {
  std::uint64_t id;
  std::uint64_t key;
  bool operator==(const Record&) const = default;
};

struct Passes {
  SLUICE_FN bool operator()(const Record& record) const { return record.key % 1000 < 250; }
};

std::size_t keep(std::span<std::byte> scratch, const Record* in, std::uint64_t items, Record* out,
                 std::uint64_t* total, cudaStream_t stream) {
  std::size_t bytes = scratch.size();
  check(cub::DeviceSelect::If(scratch.data(), bytes, in, out, total, static_cast<int>(items),
                              Passes{}, stream));
  return bytes;
}

struct Arena {
  using value_type = char;
  std::span<std::byte> left;

  char* allocate(std::ptrdiff_t bytes) {
    const std::uint64_t size = round_up(Count(bytes), 256);
    if (size > left.size()) throw InputError("Thrust needs more scratch");
    return reinterpret_cast<char*>(std::exchange(left, left.subspan(size)).data());
  }
  void deallocate(char*, std::size_t) {}
};

}  // namespace

bool cub_filter(Bench& bench) {
  const auto records = bench.input<Record>(bench.bytes / sizeof(Record),
                                           [](std::uint64_t i) { return Record{i, i * 7919}; });
  std::vector<Record> expected;
  expected.reserve(records.size() / 3);
  std::copy_if(records.begin(), records.end(), std::back_inserter(expected), Passes{});
  const auto result = bench.output<Record>(expected.size());

  Pipeline job;
  const auto kept = job.ragged<Record>();
  const auto scratch = job.scratch(
      [](std::uint64_t items) { return keep({}, nullptr, items, nullptr, nullptr, nullptr); });
  job.stage("keep", reads(job.input(records)), writes(kept), uses(scratch),
            [](Chunk& chunk, auto in, auto out, auto room) {
              keep(room, in.data(), in.items(), out.data(), out.total(), chunk.stream());
            })
      .on_cpu([](Chunk&, auto in, auto out) {
        const Record* const end = std::copy_if(in.begin(), in.end(), out.data(), Passes{});
        *out.total() = static_cast<std::uint64_t>(end - out.data());
      });
  job.output(kept, result);
  return bench.measure("record filter (CUB)", job,
                       [&] { return std::equal(result.begin(), result.end(), expected.begin()); });
}

bool thrust_scan(Bench& bench) {
  const auto values =
      bench.input<std::uint64_t>(bench.bytes / 8, [](std::uint64_t i) { return 2 * i + 1; });
  const auto result = bench.output<std::uint64_t>(values.size());
  Pipeline job;
  const auto sums = job.channel<std::uint64_t>();
  const auto scratch = job.scratch([](std::uint64_t items) { return items / 8 + 65536; });
  job.stage("scan", reads(job.input(values)), updates(job.resident<std::uint64_t>(1)), writes(sums),
            uses(scratch), [](Chunk& chunk, auto in, auto before, auto out, auto room) {
              Arena arena{room};
              const auto on = thrust::cuda::par_nosync(arena).on(chunk.stream());
              thrust::copy(on, in.begin(), in.end(), out.begin());
              thrust::transform(on, in.data(), in.data() + 1, before.data(), out.data(),
                                std::plus<std::uint64_t>{});
              thrust::inclusive_scan(on, out.begin(), out.end(), out.begin());
              thrust::copy(on, out.end() - 1, out.end(), before.data());
            });
  job.output(sums, result);
  return bench.measure("scan (Thrust)", job, [&] {
    return for_all(result.size(), [&](std::uint64_t i) { return result[i] == (i + 1) * (i + 1); });
  });
}

bool cublas_product(Bench& bench) {
  constexpr int k = 256;
  const auto rows = bench.input<float>(
      bench.bytes / 4, [](std::uint64_t i) { return static_cast<float>(i % 1009); });
  const auto result = bench.output<float>(rows.size());
  std::vector<float> reverse(k * k);
  for (std::size_t i = 0; i < k; ++i) reverse[i * k + k - 1 - i] = 1;

  Pipeline job;
  const auto projected = job.channel<float>({.width = k});
  const auto cublas = job.resource("cuBLAS", 32_MiB, [](const ResourceSetup& setup) {
    cublasHandle_t handle = nullptr;
    check(cublasCreate(&handle));
    std::shared_ptr<cublasContext> owner(handle, cublasDestroy);
    check(cublasSetStream(handle, setup.stream));
    check(cublasSetWorkspace(handle, setup.workspace.data(), setup.workspace.size()));
    return owner;
  });
  job.stage("project", reads(job.input(rows, {.width = k})), reads(job.resident(reverse)),
            writes(projected), uses(cublas),
            [](Chunk& chunk, auto in, auto matrix, auto out, auto& handle) {
              const float one = 1;
              const float zero = 0;
              check(cublasSgemm(handle.get(), CUBLAS_OP_N, CUBLAS_OP_N, k,
                                static_cast<int>(chunk.items()), k, &one, matrix.data(), k,
                                in.data(), k, &zero, out.data(), k));
            });
  job.output(projected, result);
  return bench.measure("product (cuBLAS)", job, [&] {
    return for_all(rows.size(), [&](std::uint64_t i) { return result[i] == rows[i ^ (k - 1)]; });
  });
}

bool cufft_batches(Bench& bench) {
  constexpr int length = 1024;
  constexpr int batch = 256;
  const auto height = [](std::uint64_t i) { return static_cast<float>(i / length % 1009); };
  const auto impulses = bench.input<cufftComplex>(bench.bytes / 8, [&](std::uint64_t i) {
    return cufftComplex{i % length == 0 ? height(i) : 0, 0};
  });
  const auto result = bench.output<cufftComplex>(impulses.size());

  Pipeline job;
  const auto spectra = job.channel<cufftComplex>({.width = length});
  const auto cufft = job.resource("cuFFT", 16_MiB, [](const ResourceSetup& setup) {
    cufftHandle plan = 0;
    check(cufftCreate(&plan));
    std::shared_ptr<cufftHandle> owner(new cufftHandle(plan), [](const cufftHandle* made) {
      cufftDestroy(*made);
      delete made;
    });
    std::size_t bytes = 0;
    check(cufftSetAutoAllocation(plan, 0));
    check(cufftMakePlan1d(plan, length, CUFFT_C2C, batch, &bytes));
    if (bytes > setup.workspace.size()) throw InputError("cuFFT needs a larger workspace");
    check(cufftSetWorkArea(plan, setup.workspace.data()));
    check(cufftSetStream(plan, setup.stream));
    return owner;
  });
  job.stage("fft", reads(job.input(impulses, {.width = length})), writes(spectra), uses(cufft),
            [](Chunk& chunk, auto in, auto out, auto& plan) {
              for (std::uint64_t row = 0; row < chunk.items(); row += batch) {
                check(cufftExecC2C(*plan, const_cast<cufftComplex*>(&in(row, 0)), &out(row, 0),
                                   CUFFT_FORWARD));
              }
            })
      .granule(batch);
  job.output(spectra, result);
  return bench.measure("spectra (cuFFT)", job, [&] {
    return for_all(result.size(), [&](std::uint64_t i) {
      return std::abs(result[i].x - height(i)) + std::abs(result[i].y) < 0.01F;
    });
  });
}

}  // namespace jobs
