// The lessons' schedules in plain CUDA, as their pages quote them. Needs a GPU to run.

#include <cuda_runtime.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>

// [check]
#define CHECK(call)                                                                        \
  do {                                                                                     \
    if (const cudaError_t status = (call); status != cudaSuccess) {                        \
      std::fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, cudaGetErrorString(status)); \
      std::exit(1);                                                                        \
    }                                                                                      \
  } while (false)
// [/check]

namespace {

constexpr int chunks = 8;
constexpr int n = 1 << 18;  // Items in a chunk.
constexpr int items = chunks * n;
constexpr std::size_t bytes = n * sizeof(float);

float *h_in, *d_in, *d_out, *h_out, *staging[2];
cudaStream_t streams[chunks];
cudaEvent_t events[2];

__global__ void work(float* out, const float* in) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = 2 * in[i];
}

void baseline() {
  // [baseline]
  CHECK(cudaMemcpy(d_in, h_in, items * sizeof(float), cudaMemcpyHostToDevice));
  work<<<items / 256, 256>>>(d_out, d_in);
  CHECK(cudaGetLastError());  // A launch returns no status: ask whether it was accepted.
  CHECK(cudaMemcpy(h_out, d_out, items * sizeof(float), cudaMemcpyDeviceToHost));
  // [/baseline]
}

void depth_first() {
  // [chunks]
  for (int i = 0; i < chunks; ++i) {
    cudaStream_t stream = streams[i % 4];
    CHECK(cudaMemcpyAsync(d_in + i * n, h_in + i * n, bytes, cudaMemcpyHostToDevice, stream));
    work<<<n / 256, 256, 0, stream>>>(d_out + i * n, d_in + i * n);
    CHECK(cudaGetLastError());
    CHECK(cudaMemcpyAsync(h_out + i * n, d_out + i * n, bytes, cudaMemcpyDeviceToHost, stream));
  }
  // [/chunks]
}

void breadth_first() {
  // [breadth]
  for (int i = 0; i < chunks; ++i)
    CHECK(cudaMemcpyAsync(d_in + i * n, h_in + i * n, bytes, cudaMemcpyDefault, streams[i]));
  for (int i = 0; i < chunks; ++i)
    work<<<n / 256, 256, 0, streams[i]>>>(d_out + i * n, d_in + i * n);
  CHECK(cudaGetLastError());
  for (int i = 0; i < chunks; ++i)
    CHECK(cudaMemcpyAsync(h_out + i * n, d_out + i * n, bytes, cudaMemcpyDefault, streams[i]));
  // [/breadth]
}

void engines() {
  cudaStream_t up = streams[0], compute = streams[1], down = streams[2];
  cudaEvent_t uploaded = events[0], computed = events[1];
  // [events]
  for (int i = 0; i < chunks; ++i) {
    CHECK(cudaMemcpyAsync(d_in + i * n, h_in + i * n, bytes, cudaMemcpyHostToDevice, up));
    CHECK(cudaEventRecord(uploaded, up));

    CHECK(cudaStreamWaitEvent(compute, uploaded));
    work<<<n / 256, 256, 0, compute>>>(d_out + i * n, d_in + i * n);
    CHECK(cudaGetLastError());
    CHECK(cudaEventRecord(computed, compute));

    CHECK(cudaStreamWaitEvent(down, computed));
    CHECK(cudaMemcpyAsync(h_out + i * n, d_out + i * n, bytes, cudaMemcpyDeviceToHost, down));
  }
  // [/events]
}

void staged() {
  for (int i = 0; i < chunks; ++i) {
    const int s = i % 2;
    // [staging]
    CHECK(cudaEventSynchronize(events[s]));
    std::memcpy(staging[s], h_in + i * n, bytes);
    CHECK(cudaMemcpyAsync(d_in + s * n, staging[s], bytes, cudaMemcpyHostToDevice, streams[s]));
    CHECK(cudaEventRecord(events[s], streams[s]));
    // [/staging]
    work<<<n / 256, 256, 0, streams[s]>>>(d_out + s * n, d_in + s * n);
    CHECK(cudaGetLastError());
    CHECK(cudaMemcpyAsync(h_out + i * n, d_out + s * n, bytes, cudaMemcpyDeviceToHost, streams[s]));
  }
}

float time_kernel() {
  // [timing]
  cudaStream_t stream;
  cudaEvent_t start, stop;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  CHECK(cudaEventCreate(&start));
  CHECK(cudaEventCreate(&stop));

  CHECK(cudaEventRecord(start, stream));
  work<<<items / 256, 256, 0, stream>>>(d_out, d_in);
  CHECK(cudaGetLastError());
  CHECK(cudaEventRecord(stop, stream));
  CHECK(cudaEventSynchronize(stop));
  float ms = 0;
  CHECK(cudaEventElapsedTime(&ms, start, stop));
  // [/timing]
  return ms;
}

}  // namespace

int main() {
  if (int gpus = 0; cudaGetDeviceCount(&gpus) != cudaSuccess || gpus == 0) {
    std::puts("skipped: there is no GPU");
    return 77;
  }
  // [pin]
  CHECK(cudaMallocHost(&h_in, items * sizeof(float)));
  // [/pin]
  CHECK(cudaMallocHost(&h_out, items * sizeof(float)));
  CHECK(cudaMalloc(&d_in, items * sizeof(float)));
  CHECK(cudaMalloc(&d_out, items * sizeof(float)));
  for (auto& buffer : staging) CHECK(cudaMallocHost(&buffer, bytes));
  for (auto& stream : streams) CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  for (auto& event : events) CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));

  int round = 0;
  for (const auto schedule : {baseline, depth_first, breadth_first, engines, staged}) {
    ++round;
    for (int i = 0; i < items; ++i) h_in[i] = static_cast<float>(i + round);
    schedule();
    CHECK(cudaDeviceSynchronize());
    if (!std::equal(h_in, h_in + items, h_out, [](float in, float out) { return out == 2 * in; })) {
      std::printf("schedule %d gave a wrong result\n", round);
      return 1;
    }
  }
  std::printf("%d schedules are right; the kernel took %.3f ms, measured\n", round, time_kernel());
}
