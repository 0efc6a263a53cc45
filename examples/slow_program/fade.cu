// A plain CUDA program in three versions, each of which cures what `sluice diagnose` finds in the
// one before. `fade VERSION` runs one, and prints its milliseconds. See docs/curing.md.

#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <vector>

namespace {

constexpr std::size_t frames = 24;
constexpr std::size_t pixels = 2 << 20;
constexpr std::size_t bytes = pixels * sizeof(float);

void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "fade: %s\n", cudaGetErrorString(error));
  std::exit(1);
}

__global__ void fade(float* frame) {
  float& pixel = frame[blockIdx.x * blockDim.x + threadIdx.x];
  float value = pixel;
  for (int round = 0; round < 1500; ++round) value = value * 0.999F + 0.001F;
  pixel = value;
}

void in_turn(float* film, float* buffer) {
  // [in_turn]
  for (float* frame = film; frame < film + frames * pixels; frame += pixels) {
    check(cudaMemcpy(buffer, frame, bytes, cudaMemcpyHostToDevice));
    fade<<<pixels / 256, 256>>>(buffer);
    check(cudaMemcpy(frame, buffer, bytes, cudaMemcpyDeviceToHost));
  }
  // [/in_turn]
}

void overlapped(float* film, float* buffers, const std::vector<cudaStream_t>& streams) {
  // [overlapped]
  for (std::size_t i = 0; i < frames; ++i) {
    float* const frame = film + i * pixels;
    float* const buffer = buffers + i % streams.size() * pixels;
    cudaStream_t stream = streams[i % streams.size()];
    check(cudaMemcpyAsync(buffer, frame, bytes, cudaMemcpyHostToDevice, stream));
    fade<<<pixels / 256, 256, 0, stream>>>(buffer);
    check(cudaMemcpyAsync(frame, buffer, bytes, cudaMemcpyDeviceToHost, stream));
  }
  check(cudaDeviceSynchronize());
  // [/overlapped]
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view version = argc == 2 ? argv[1] : "";
  if (version != "slow" && version != "pinned" && version != "overlapped") {
    std::fprintf(stderr, "usage: fade slow|pinned|overlapped\n");
    return 2;
  }
  std::vector<float> ordinary(version == "slow" ? frames * pixels : 0);
  float* film = ordinary.data();
  if (version != "slow") {
    // [pinned]
    check(cudaMallocHost(&film, frames * bytes));
    // [/pinned]
  }
  std::fill_n(film, frames * pixels, 0.5F);
  std::vector<cudaStream_t> streams(4);
  for (cudaStream_t& stream : streams) check(cudaStreamCreate(&stream));
  float* buffers = nullptr;
  check(cudaMalloc(&buffers, streams.size() * bytes));
  // This loads the kernel, which the time should leave out.
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, fade));

  const auto start = std::chrono::steady_clock::now();
  version == "overlapped" ? overlapped(film, buffers, streams) : in_turn(film, buffers);
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  check(cudaGetLastError());
  std::printf("%.3f\n", time.count());
}
