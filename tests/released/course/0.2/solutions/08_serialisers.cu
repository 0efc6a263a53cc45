// Each chunk has a sum of its own, allocated and zeroed before the loop. They come down together
// after it, when the host has nothing left to issue.

#include <cuda_runtime.h>

#include "kit.hpp"

using namespace kit;

void solve(Job& job) {
  constexpr std::size_t chunks = 8;
  Value* data;
  CHECK(cudaMalloc(&data, job.n * sizeof(Value)));
  Value* d_sums;
  CHECK(cudaMalloc(&d_sums, chunks * sizeof(Value)));
  CHECK(cudaMemset(d_sums, 0, chunks * sizeof(Value)));
  cudaStream_t streams[4];
  for (cudaStream_t& stream : streams) CHECK(cudaStreamCreate(&stream));

  for (std::size_t i = 0; i < chunks; ++i) {
    const std::size_t first = job.n * i / chunks, n = job.n * (i + 1) / chunks - first;
    const std::size_t bytes = n * sizeof(Value);
    cudaStream_t stream = streams[i % 4];
    CHECK(cudaMemcpyAsync(data + first, job.in + first, bytes, cudaMemcpyHostToDevice, stream));
    work(data + first, data + first, n, stream);
    add_up(d_sums + i, data + first, n, stream);
    CHECK(cudaMemcpyAsync(job.out + first, data + first, bytes, cudaMemcpyDeviceToHost, stream));
  }
  CHECK(cudaDeviceSynchronize());
  Value sums[chunks];
  CHECK(cudaMemcpy(sums, d_sums, sizeof(sums), cudaMemcpyDeviceToHost));
  for (const Value sum : sums) job.total += sum;

  for (cudaStream_t stream : streams) CHECK(cudaStreamDestroy(stream));
  CHECK(cudaFree(d_sums));
  CHECK(cudaFree(data));
}
