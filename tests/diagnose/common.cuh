// What the plain CUDA programs of this folder share. They use nothing of Sluice.
#pragma once

#include <cuda_runtime.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

inline void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(error));
  std::exit(1);
}

/// Takes about as long as a copy of its values does.
__global__ void polish(const float* in, float* out, std::size_t count, int rounds = 1500) {
  const std::size_t i = blockIdx.x * std::size_t{blockDim.x} + threadIdx.x;
  if (i >= count) return;
  float x = in[i];
#pragma unroll 20
  for (int round = 0; round < rounds; ++round) x = x * 0.999F + 0.001F;
  out[i] = x;
}

constexpr unsigned block = 256;
constexpr unsigned blocks_for(std::size_t count) {
  return static_cast<unsigned>((count + block - 1) / block);
}

inline float* on_device(std::size_t count) {
  float* data = nullptr;
  check(cudaMalloc(&data, count * sizeof(float)));
  return data;
}

inline float* pinned(std::size_t count) {
  float* data = nullptr;
  check(cudaMallocHost(&data, count * sizeof(float)));
  return data;
}

inline std::vector<cudaStream_t> make_streams(std::size_t count, unsigned flags = 0) {
  std::vector<cudaStream_t> streams(count);
  for (cudaStream_t& stream : streams) check(cudaStreamCreateWithFlags(&stream, flags));
  return streams;
}

inline cudaEvent_t make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  return event;
}

inline double now_ms() {
  using namespace std::chrono;
  return duration<double, std::milli>(steady_clock::now().time_since_epoch()).count();
}

/// Stands for work of the host's own.
inline void compute_for(double ms) {
  for (const double end = now_ms() + ms; now_ms() < end;) {
  }
}
