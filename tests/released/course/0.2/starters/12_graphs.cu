// Exercise 12. Grade it with: ./dev grade 12
//
// A small simulation takes 503 steps of three tiny kernels each, so the GPU waits for the host's
// launches. The result is `x` after the last step.
//
// Make it 1.6 times as fast as those 1,509 launches would be by themselves. A graph of all the
// steps would cost more to make than it saves, so capture at most 200 calls in all. `step` cannot
// be captured as it is: try it, and read the error.

#include <cuda_runtime.h>

#include "kit.hpp"

using namespace kit;

namespace {

constexpr int steps = 503;

void step(Value* x, Value* y, std::size_t n) {
  Value* sum;
  CHECK(cudaMalloc(&sum, n * sizeof(Value)));
  add(sum, x, y, n);
  add(y, y, sum, n);
  add(x, sum, y, n);
  CHECK(cudaFree(sum));
}

}  // namespace

void solve(Job& job) {
  const std::size_t bytes = job.n * sizeof(Value);
  Value *x, *y;
  CHECK(cudaMalloc(&x, bytes));
  CHECK(cudaMalloc(&y, bytes));

  CHECK(cudaMemcpy(x, job.in, bytes, cudaMemcpyHostToDevice));
  CHECK(cudaMemcpy(y, job.in2, bytes, cudaMemcpyHostToDevice));
  for (int i = 0; i < steps; ++i) step(x, y, job.n);
  CHECK(cudaMemcpy(job.out, x, bytes, cudaMemcpyDeviceToHost));

  CHECK(cudaFree(x));
  CHECK(cudaFree(y));
}
