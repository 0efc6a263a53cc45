// With n chunks, filling and draining cost two steps' time over n, and each chunk adds a few
// microseconds of its own. The sum is least where n is the square root of the ratio of the two.

#include <cuda_runtime.h>

#include <algorithm>
#include <cmath>

#include "kit.hpp"

using namespace kit;

void solve(Job& job) {
  const double step_us = static_cast<double>(job.n * sizeof(Value)) / 50e3;
  const auto chunks = static_cast<std::size_t>(std::max(1.0, std::sqrt(2 * step_us / 4)));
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
