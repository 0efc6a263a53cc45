// Breadth-first, but only within each group of four chunks: a fifth upload would overwrite a buffer
// that is still in use.

#include <cuda_runtime.h>

#include "kit.hpp"

using namespace kit;

void solve(Job& job) {
  constexpr std::size_t chunks = 16;
  Value* buffers[4];
  for (Value*& buffer : buffers) CHECK(cudaMalloc(&buffer, (job.n / chunks + 1) * sizeof(Value)));
  cudaStream_t streams[4];
  for (cudaStream_t& stream : streams) CHECK(cudaStreamCreate(&stream));

  const auto first = [&](std::size_t i) { return job.n * i / chunks; };
  const auto items = [&](std::size_t i) { return first(i + 1) - first(i); };
  const auto upload = [&](std::size_t i) {
    CHECK(cudaMemcpyAsync(buffers[i % 4], job.in + first(i), items(i) * sizeof(Value),
                          cudaMemcpyHostToDevice, streams[i % 4]));
  };
  const auto compute = [&](std::size_t i) {
    work(buffers[i % 4], buffers[i % 4], items(i), streams[i % 4]);
  };
  const auto download = [&](std::size_t i) {
    CHECK(cudaMemcpyAsync(job.out + first(i), buffers[i % 4], items(i) * sizeof(Value),
                          cudaMemcpyDeviceToHost, streams[i % 4]));
  };

  for (std::size_t group = 0; group < chunks; group += 4) {
    for (std::size_t i = group; i < group + 4; ++i) upload(i);
    for (std::size_t i = group; i < group + 4; ++i) compute(i);
    for (std::size_t i = group; i < group + 4; ++i) download(i);
  }
  CHECK(cudaDeviceSynchronize());

  for (cudaStream_t stream : streams) CHECK(cudaStreamDestroy(stream));
  for (Value* buffer : buffers) CHECK(cudaFree(buffer));
}
