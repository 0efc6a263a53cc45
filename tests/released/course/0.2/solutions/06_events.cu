// A chunk's kernel also reads the first item of the next chunk. So each upload is shifted by one
// item, and brings that along; the chunk's own first item came with the upload before.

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
  cudaEvent_t uploaded, computed;
  CHECK(cudaEventCreateWithFlags(&uploaded, cudaEventDisableTiming));
  CHECK(cudaEventCreateWithFlags(&computed, cudaEventDisableTiming));

  CHECK(cudaMemcpyAsync(d_in, job.in, sizeof(Value), cudaMemcpyHostToDevice, up));
  for (std::size_t i = 0; i < chunks; ++i) {
    const std::size_t first = job.n * i / chunks, n = job.n * (i + 1) / chunks - first;
    const std::size_t bytes = n * sizeof(Value);
    CHECK(cudaMemcpyAsync(d_in + first + 1, job.in + first + 1, bytes, cudaMemcpyHostToDevice, up));
    CHECK(cudaEventRecord(uploaded, up));

    CHECK(cudaStreamWaitEvent(compute, uploaded));
    add(d_out + first, d_in + first, d_in + first + 1, n, compute);
    work(d_out + first, d_out + first, n, compute);
    CHECK(cudaEventRecord(computed, compute));

    CHECK(cudaStreamWaitEvent(down, computed));
    CHECK(cudaMemcpyAsync(job.out + first, d_out + first, bytes, cudaMemcpyDeviceToHost, down));
  }
  CHECK(cudaDeviceSynchronize());

  CHECK(cudaEventDestroy(uploaded));
  CHECK(cudaEventDestroy(computed));
  for (cudaStream_t stream : {up, compute, down}) CHECK(cudaStreamDestroy(stream));
  CHECK(cudaFree(d_in));
  CHECK(cudaFree(d_out));
}
