// Exercise 13. Grade it with: ./dev grade 13
//
// The job is three rounds of x[i] = work(x[i] + in2[i]), where x begins as `job.in`. The program
// takes it one record at a time, and each round is a function that knows nothing of the others.
//
// Send each input up once, and bring only the result down. Then make it 2.3 times as fast as a
// program that does just that, one step after another. One GPU cannot reach that, and the grader
// has two. Ask `cudaGetDeviceCount`, so that your program also runs where there is one.

#include <cuda_runtime.h>

#include <algorithm>

#include "kit.hpp"

using namespace kit;

namespace {

constexpr std::size_t record = 32768;

void run_round(Value* out, const Value* in, const Value* in2, std::size_t items, Value* x,
               Value* y) {
  for (std::size_t first = 0; first < items; first += record) {
    const std::size_t n = std::min(record, items - first), bytes = n * sizeof(Value);
    CHECK(cudaMemcpyAsync(x, in + first, bytes, cudaMemcpyHostToDevice));
    CHECK(cudaMemcpyAsync(y, in2 + first, bytes, cudaMemcpyHostToDevice));
    add(x, x, y, n);
    work(x, x, n);
    CHECK(cudaMemcpyAsync(out + first, x, bytes, cudaMemcpyDeviceToHost));
  }
  CHECK(cudaDeviceSynchronize());
}

}  // namespace

void solve(Job& job) {
  Value *x, *y;
  CHECK(cudaMalloc(&x, record * sizeof(Value)));
  CHECK(cudaMalloc(&y, record * sizeof(Value)));

  run_round(job.out, job.in, job.in2, job.n, x, y);
  run_round(job.out, job.out, job.in2, job.n, x, y);
  run_round(job.out, job.out, job.in2, job.n, x, y);

  CHECK(cudaFree(x));
  CHECK(cudaFree(y));
}
