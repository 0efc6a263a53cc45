// The program of lesson 14, which brightens 16 frames. `frames mended` runs it with its fault
// cured. Either way it prints its milliseconds. The captures in ../captures name its lines.

#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

constexpr std::size_t frames = 16;
constexpr std::size_t pixels = 2 << 20;
constexpr std::size_t bytes = pixels * sizeof(float);

void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "frames: %s\n", cudaGetErrorString(error));
  std::exit(1);
}

__global__ void brighten(float* frame) {
  float& pixel = frame[blockIdx.x * blockDim.x + threadIdx.x];
  float value = pixel;
  for (int round = 0; round < 2000; ++round) value = value * 0.999F + 0.001F;
  pixel = value;
}

struct Streams {
  cudaStream_t in, compute, out;
  cudaEvent_t handed_on;

  void hand_on(cudaStream_t from, cudaStream_t to) const {
    check(cudaEventRecord(handed_on, from));
    check(cudaStreamWaitEvent(to, handed_on));
  }
};

// [process]
void process(const Streams& streams, float* frame, float* buffer) {
  check(cudaMemcpyAsync(buffer, frame, bytes, cudaMemcpyHostToDevice, streams.in));
  streams.hand_on(streams.in, streams.compute);
  brighten<<<pixels / 256, 256, 0, streams.compute>>>(buffer);
  streams.hand_on(streams.compute, streams.out);
  check(cudaMemcpyAsync(frame, buffer, bytes, cudaMemcpyDeviceToHost, streams.out));
}
// [/process]

Streams make_streams(bool mended) {
  Streams streams{};
  check(cudaEventCreateWithFlags(&streams.handed_on, cudaEventDisableTiming));
  check(cudaStreamCreate(&streams.in));
  check(cudaStreamCreate(&streams.compute));
  // [fault]
  streams.out = streams.in;  // Copies share a stream.
  // [/fault]
  if (mended) check(cudaStreamCreate(&streams.out));
  return streams;
}

}  // namespace

int main(int argc, char** argv) {
  const Streams streams = make_streams(argc > 1 && std::string_view(argv[1]) == "mended");
  float *film = nullptr, *buffers = nullptr;
  check(cudaMallocHost(&film, frames * bytes));
  check(cudaMalloc(&buffers, frames * bytes));
  std::fill_n(film, frames * pixels, 0.5F);
  // This loads the kernel, which the time should leave out.
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, brighten));

  const auto start = std::chrono::steady_clock::now();
  for (std::size_t i = 0; i < frames; ++i)
    process(streams, film + i * pixels, buffers + i * pixels);
  check(cudaDeviceSynchronize());
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  check(cudaGetLastError());
  std::printf("%.3f\n", time.count());
}
