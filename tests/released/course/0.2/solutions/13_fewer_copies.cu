// Each GPU takes a share of the items, in chunks of many records. A chunk stays on its GPU for all
// three rounds. The chunks are issued to the GPUs in turn, so that neither waits for the host.

#include <cuda_runtime.h>

#include <vector>

#include "kit.hpp"

using namespace kit;

namespace {

struct Slot {
  int gpu;
  cudaStream_t stream;
  Value *x, *y;
};

}  // namespace

void solve(Job& job) {
  constexpr std::size_t chunks = 16;
  int gpus;
  CHECK(cudaGetDeviceCount(&gpus));
  std::vector<Slot> slots;
  for (int i = 0; i < 3 * gpus; ++i) {
    Slot slot{};
    slot.gpu = i % gpus;
    CHECK(cudaSetDevice(slot.gpu));
    CHECK(cudaStreamCreate(&slot.stream));
    CHECK(cudaMalloc(&slot.x, (job.n / chunks + 1) * sizeof(Value)));
    CHECK(cudaMalloc(&slot.y, (job.n / chunks + 1) * sizeof(Value)));
    slots.push_back(slot);
  }

  for (std::size_t i = 0; i < chunks; ++i) {
    const std::size_t first = job.n * i / chunks, n = job.n * (i + 1) / chunks - first;
    const std::size_t bytes = n * sizeof(Value);
    const auto [gpu, stream, x, y] = slots[i % slots.size()];
    CHECK(cudaSetDevice(gpu));
    CHECK(cudaMemcpyAsync(x, job.in + first, bytes, cudaMemcpyHostToDevice, stream));
    CHECK(cudaMemcpyAsync(y, job.in2 + first, bytes, cudaMemcpyHostToDevice, stream));
    for (int round = 0; round < 3; ++round) {
      add(x, x, y, n, stream);
      work(x, x, n, stream);
    }
    CHECK(cudaMemcpyAsync(job.out + first, x, bytes, cudaMemcpyDeviceToHost, stream));
  }
  for (const Slot& slot : slots) CHECK(cudaStreamSynchronize(slot.stream));

  for (const Slot& slot : slots) {
    CHECK(cudaSetDevice(slot.gpu));
    CHECK(cudaStreamDestroy(slot.stream));
    CHECK(cudaFree(slot.x));
    CHECK(cudaFree(slot.y));
  }
}
