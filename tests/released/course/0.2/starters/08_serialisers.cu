// Exercise 8. Grade it with: ./dev grade 8
//
// The job is out[i] = work(in[i]), and `job.total` must be the sum of all results.
//
// Eight chunks, four streams, the right result, and no overlap. The lines that make the total have
// three faults, and each alone is enough to fail. Make it 1.7 times as fast as one step after
// another. The GPU must still do the adding up.

#include <cuda_runtime.h>

#include "kit.hpp"

using namespace kit;

void solve(Job& job) {
  constexpr std::size_t chunks = 8;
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

    Value* d_sum;
    Value sum = 0;
    CHECK(cudaMalloc(&d_sum, sizeof(Value)));
    CHECK(cudaMemset(d_sum, 0, sizeof(Value)));
    add_up(d_sum, data + first, n, stream);
    CHECK(cudaMemcpyAsync(&sum, d_sum, sizeof(Value), cudaMemcpyDeviceToHost, stream));
    job.total += sum;
    CHECK(cudaFree(d_sum));
  }
  CHECK(cudaDeviceSynchronize());

  for (cudaStream_t stream : streams) CHECK(cudaStreamDestroy(stream));
  CHECK(cudaFree(data));
}
