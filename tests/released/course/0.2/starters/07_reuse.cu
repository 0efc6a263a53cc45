// Exercise 7. Grade it with: ./dev grade 7
//
// The job is out[i] = work(in[i]), and `job.in` is pageable. Each chunk passes through one of two
// slots, and each engine has a stream of its own.
//
// Every reader waits for its writer. But no writer waits for the last reader of its buffer, and a
// slot has three buffers. Add those waits. The host may wait for nothing but uploads, and must fill
// one slot while the other is on its way. Keep a stream for each engine, and keep the slots small:
// their pinned memory and their device memory may each hold at most half of the input.

#include <cuda_runtime.h>

#include <cstring>
#include <initializer_list>

#include "kit.hpp"

using namespace kit;

namespace {

struct Slot {
  Value *staging, *d_in, *d_out;
  cudaEvent_t uploaded, computed;
};

}  // namespace

void solve(Job& job) {
  constexpr std::size_t chunks = 16;
  const std::size_t room = (job.n / chunks + 1) * sizeof(Value);
  Slot slots[2];
  for (Slot& slot : slots) {
    CHECK(cudaMallocHost(&slot.staging, room));
    CHECK(cudaMalloc(&slot.d_in, room));
    CHECK(cudaMalloc(&slot.d_out, room));
    CHECK(cudaEventCreateWithFlags(&slot.uploaded, cudaEventDisableTiming));
    CHECK(cudaEventCreateWithFlags(&slot.computed, cudaEventDisableTiming));
  }
  cudaStream_t up, compute, down;
  for (cudaStream_t* stream : {&up, &compute, &down}) CHECK(cudaStreamCreate(stream));

  for (std::size_t i = 0; i < chunks; ++i) {
    const std::size_t first = job.n * i / chunks, n = job.n * (i + 1) / chunks - first;
    const std::size_t bytes = n * sizeof(Value);
    const Slot& slot = slots[i % 2];
    std::memcpy(slot.staging, job.in + first, bytes);

    CHECK(cudaMemcpyAsync(slot.d_in, slot.staging, bytes, cudaMemcpyHostToDevice, up));
    CHECK(cudaEventRecord(slot.uploaded, up));

    CHECK(cudaStreamWaitEvent(compute, slot.uploaded));
    work(slot.d_out, slot.d_in, n, compute);
    CHECK(cudaEventRecord(slot.computed, compute));

    CHECK(cudaStreamWaitEvent(down, slot.computed));
    CHECK(cudaMemcpyAsync(job.out + first, slot.d_out, bytes, cudaMemcpyDeviceToHost, down));
  }
  CHECK(cudaDeviceSynchronize());

  for (cudaStream_t stream : {up, compute, down}) CHECK(cudaStreamDestroy(stream));
  for (const Slot& slot : slots) {
    CHECK(cudaEventDestroy(slot.uploaded));
    CHECK(cudaEventDestroy(slot.computed));
    CHECK(cudaFreeHost(slot.staging));
    CHECK(cudaFree(slot.d_in));
    CHECK(cudaFree(slot.d_out));
  }
}
