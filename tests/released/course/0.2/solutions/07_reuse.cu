// Before a buffer is written again, its writer waits for the one operation that last read it. An
// event that has never been recorded holds nobody up, so the first round needs no special case.

#include <cuda_runtime.h>

#include <cstring>
#include <initializer_list>

#include "kit.hpp"

using namespace kit;

namespace {

struct Slot {
  Value *staging, *d_in, *d_out;
  cudaEvent_t uploaded, computed, downloaded;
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
    CHECK(cudaEventCreateWithFlags(&slot.downloaded, cudaEventDisableTiming));
  }
  cudaStream_t up, compute, down;
  for (cudaStream_t* stream : {&up, &compute, &down}) CHECK(cudaStreamCreate(stream));

  for (std::size_t i = 0; i < chunks; ++i) {
    const std::size_t first = job.n * i / chunks, n = job.n * (i + 1) / chunks - first;
    const std::size_t bytes = n * sizeof(Value);
    const Slot& slot = slots[i % 2];
    CHECK(cudaEventSynchronize(slot.uploaded));
    std::memcpy(slot.staging, job.in + first, bytes);

    CHECK(cudaStreamWaitEvent(up, slot.computed));
    CHECK(cudaMemcpyAsync(slot.d_in, slot.staging, bytes, cudaMemcpyHostToDevice, up));
    CHECK(cudaEventRecord(slot.uploaded, up));

    CHECK(cudaStreamWaitEvent(compute, slot.uploaded));
    CHECK(cudaStreamWaitEvent(compute, slot.downloaded));
    work(slot.d_out, slot.d_in, n, compute);
    CHECK(cudaEventRecord(slot.computed, compute));

    CHECK(cudaStreamWaitEvent(down, slot.computed));
    CHECK(cudaMemcpyAsync(job.out + first, slot.d_out, bytes, cudaMemcpyDeviceToHost, down));
    CHECK(cudaEventRecord(slot.downloaded, down));
  }
  CHECK(cudaDeviceSynchronize());

  for (cudaStream_t stream : {up, compute, down}) CHECK(cudaStreamDestroy(stream));
  for (const Slot& slot : slots) {
    CHECK(cudaEventDestroy(slot.uploaded));
    CHECK(cudaEventDestroy(slot.computed));
    CHECK(cudaEventDestroy(slot.downloaded));
    CHECK(cudaFreeHost(slot.staging));
    CHECK(cudaFree(slot.d_in));
    CHECK(cudaFree(slot.d_out));
  }
}
