// Exercise 9. Grade it with: ./dev grade 9
//
// The job is out[i] = work(in[i]), and this `solve` is part of a library: it is graded at 64 KiB,
// at 2 MiB and at 64 MiB. No one count of chunks suits all three, and nor does one size of chunk.
//
// Work out a count from `job.n`. Each of the three steps moves about 50 GB/s. Issuing a chunk takes
// the host 12 us, and even where the host keeps ahead, each chunk adds about 4 us to the run. The
// speedups needed are 0.9, 1.45 and 2.25.

#include <cuda_runtime.h>

#include "kit.hpp"

using namespace kit;

void solve(Job& job) {
  const std::size_t chunks = 256;
  Value* data;
  CHECK(cudaMalloc(&data, job.n * sizeof(Value)));
  cudaStream_t streams[4];
  for (cudaStream_t& stream : streams) CHECK(cudaStreamCreate(&stream));

  for (std::size_t i = 0; i < chunks; ++i) {
    const std::size_t first = job.n * i / chunks, n = job.n * (i + 1) / chunks - first;
    const std::size_t bytes = n * sizeof(Value);
    cudaStream_t stream = streams[i % 4];
    CHECK(cudaMemcpyAsync(data + first, job.in + first, bytes, cudaMemcpyHostToDevice, stream));
    work(data + first, data + first, n, stream);
    CHECK(cudaMemcpyAsync(job.out + first, data + first, bytes, cudaMemcpyDeviceToHost, stream));
  }
  CHECK(cudaDeviceSynchronize());

  for (cudaStream_t stream : streams) CHECK(cudaStreamDestroy(stream));
  CHECK(cudaFree(data));
}
