// Steps that depend on each other share a stream. The halves do not, so each gets its own.

#include <cuda_runtime.h>

#include "kit.hpp"

using namespace kit;

void solve(Job& job) {
  const std::size_t n1 = job.n / 2, n2 = job.n - n1;
  const std::size_t bytes1 = n1 * sizeof(Value), bytes2 = n2 * sizeof(Value);
  Value *first, *second;
  CHECK(cudaMalloc(&first, bytes1));
  CHECK(cudaMalloc(&second, bytes2));
  cudaStream_t a, b;
  CHECK(cudaStreamCreate(&a));
  CHECK(cudaStreamCreate(&b));

  CHECK(cudaMemcpyAsync(first, job.in, bytes1, cudaMemcpyHostToDevice, a));
  CHECK(cudaMemcpyAsync(second, job.in + n1, bytes2, cudaMemcpyHostToDevice, b));
  work(first, first, n1, a);
  work(first, first, n1, a);
  work(second, second, n2, b);
  work(second, second, n2, b);
  CHECK(cudaMemcpyAsync(job.out, first, bytes1, cudaMemcpyDeviceToHost, a));
  CHECK(cudaMemcpyAsync(job.out + n1, second, bytes2, cudaMemcpyDeviceToHost, b));

  CHECK(cudaStreamSynchronize(a));
  CHECK(cudaStreamSynchronize(b));
  CHECK(cudaStreamDestroy(a));
  CHECK(cudaStreamDestroy(b));
  CHECK(cudaFree(first));
  CHECK(cudaFree(second));
}
