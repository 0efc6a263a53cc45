// Exercise 4. Grade it with: ./dev grade 4
//
// This job has two inputs: out[i] = work(in[i] + in2[i]).
//
// The program is right, but only one engine is busy at a time. Work out the best speedup that
// overlap could give this job, and then make it 1.55 times as fast. `job.n` may be any number, even
// a prime.

#include <cuda_runtime.h>

#include "kit.hpp"

using namespace kit;

void solve(Job& job) {
  Value *a, *b;
  CHECK(cudaMalloc(&a, job.n * sizeof(Value)));
  CHECK(cudaMalloc(&b, job.n * sizeof(Value)));

  const std::size_t bytes = job.n * sizeof(Value);
  CHECK(cudaMemcpy(a, job.in, bytes, cudaMemcpyHostToDevice));
  CHECK(cudaMemcpy(b, job.in2, bytes, cudaMemcpyHostToDevice));
  add(a, a, b, job.n);
  work(a, a, job.n);
  CHECK(cudaMemcpy(job.out, a, bytes, cudaMemcpyDeviceToHost));

  CHECK(cudaFree(a));
  CHECK(cudaFree(b));
}
