// Exercise 3. Grade it with: ./dev grade 3
//
// This job applies `work` twice to each item: out[i] = work(work(in[i])).
//
// The program issues everything in the right order, and yet its result can be wrong. Mend it
// without an event, and keep the two halves overlapping.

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
  CHECK(cudaMemcpyAsync(second, job.in + n1, bytes2, cudaMemcpyHostToDevice, a));
  work(first, first, n1, a);
  work(first, first, n1, b);
  work(second, second, n2, b);
  work(second, second, n2, b);
  CHECK(cudaMemcpyAsync(job.out, first, bytes1, cudaMemcpyDeviceToHost, b));
  CHECK(cudaMemcpyAsync(job.out + n1, second, bytes2, cudaMemcpyDeviceToHost, a));

  CHECK(cudaStreamSynchronize(a));
  CHECK(cudaStreamSynchronize(b));
  CHECK(cudaStreamDestroy(a));
  CHECK(cudaStreamDestroy(b));
  CHECK(cudaFree(first));
  CHECK(cudaFree(second));
}
