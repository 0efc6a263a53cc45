// Two uploads, a kernel and a download allow a speedup of 4 / 2 at best. Each chunk ends where the
// next begins, so none is lost when the count does not divide `job.n`.

#include <cuda_runtime.h>

#include "kit.hpp"

using namespace kit;

void solve(Job& job) {
  Value *a, *b;
  CHECK(cudaMalloc(&a, job.n * sizeof(Value)));
  CHECK(cudaMalloc(&b, job.n * sizeof(Value)));
  cudaStream_t streams[4];
  for (cudaStream_t& stream : streams) CHECK(cudaStreamCreate(&stream));

  constexpr std::size_t chunks = 16;
  for (std::size_t i = 0; i < chunks; ++i) {
    const std::size_t first = job.n * i / chunks, n = job.n * (i + 1) / chunks - first;
    const std::size_t bytes = n * sizeof(Value);
    cudaStream_t stream = streams[i % 4];
    CHECK(cudaMemcpyAsync(a + first, job.in + first, bytes, cudaMemcpyHostToDevice, stream));
    CHECK(cudaMemcpyAsync(b + first, job.in2 + first, bytes, cudaMemcpyHostToDevice, stream));
    add(a + first, a + first, b + first, n, stream);
    work(a + first, a + first, n, stream);
    CHECK(cudaMemcpyAsync(job.out + first, a + first, bytes, cudaMemcpyDeviceToHost, stream));
  }
  CHECK(cudaDeviceSynchronize());

  for (cudaStream_t stream : streams) CHECK(cudaStreamDestroy(stream));
  CHECK(cudaFree(a));
  CHECK(cudaFree(b));
}
