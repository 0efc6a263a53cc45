// Exercise 6. Grade it with: ./dev grade 6
//
// Here each result needs the next item too: out[i] = work(in[i] + in[i + 1]). `job.in` has n + 1
// items.
//
// The program has two races. One wait is there, but it is not for all that the kernel reads; the
// other is missing. Mend both with events. Keep one stream for uploads, one for kernels and one for
// downloads, and do not let the host wait until it has issued everything.

#include <cuda_runtime.h>

#include <initializer_list>

#include "kit.hpp"

using namespace kit;

void solve(Job& job) {
  constexpr std::size_t chunks = 8;
  Value *d_in, *d_out;
  CHECK(cudaMalloc(&d_in, (job.n + 1) * sizeof(Value)));
  CHECK(cudaMalloc(&d_out, job.n * sizeof(Value)));
  cudaStream_t up, compute, down;
  for (cudaStream_t* stream : {&up, &compute, &down}) CHECK(cudaStreamCreate(stream));
  cudaEvent_t uploaded;
  CHECK(cudaEventCreateWithFlags(&uploaded, cudaEventDisableTiming));

  CHECK(cudaMemcpyAsync(d_in + job.n, job.in + job.n, sizeof(Value), cudaMemcpyHostToDevice, up));
  for (std::size_t i = 0; i < chunks; ++i) {
    const std::size_t first = job.n * i / chunks, n = job.n * (i + 1) / chunks - first;
    const std::size_t bytes = n * sizeof(Value);
    CHECK(cudaMemcpyAsync(d_in + first, job.in + first, bytes, cudaMemcpyHostToDevice, up));
    CHECK(cudaEventRecord(uploaded, up));

    CHECK(cudaStreamWaitEvent(compute, uploaded));
    add(d_out + first, d_in + first, d_in + first + 1, n, compute);
    work(d_out + first, d_out + first, n, compute);

    CHECK(cudaMemcpyAsync(job.out + first, d_out + first, bytes, cudaMemcpyDeviceToHost, down));
  }
  CHECK(cudaDeviceSynchronize());

  CHECK(cudaEventDestroy(uploaded));
  for (cudaStream_t stream : {up, compute, down}) CHECK(cudaStreamDestroy(stream));
  CHECK(cudaFree(d_in));
  CHECK(cudaFree(d_out));
}
