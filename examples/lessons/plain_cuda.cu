// The schedules of lessons 1 to 9 in plain CUDA, as their pages quote them. Needs a GPU to run.

#include <cuda_runtime.h>

#include <algorithm>
#include <cstring>

#include "kit.hpp"
#include "scramble.hpp"

using kit::Value;
using kit::work;

namespace {

constexpr std::size_t chunks = 8;
constexpr std::size_t n = 1 << 18;  // Items in a chunk.
constexpr std::size_t items = chunks * n;
constexpr std::size_t bytes = n * sizeof(Value);

Value *h_in, *d_in, *d_out, *h_out, *staging[2];
cudaStream_t streams[chunks];
cudaEvent_t events[2];

// [kernel]
__global__ void add(float* c, const float* a, const float* b, std::size_t count) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) c[i] = a[i] + b[i];  // The last block may have threads to spare.
}
// [/kernel]

void baseline(float* c, const float* a, const float* b, unsigned count) {
  const std::size_t size = count * sizeof(float);
  float *d_a, *d_b, *d_c;
  for (float** buffer : {&d_a, &d_b, &d_c}) CHECK(cudaMalloc(buffer, size));
  // [baseline]
  CHECK(cudaMemcpy(d_a, a, size, cudaMemcpyHostToDevice));
  CHECK(cudaMemcpy(d_b, b, size, cudaMemcpyHostToDevice));
  add<<<(count + 255) / 256, 256>>>(d_c, d_a, d_b, count);
  CHECK(cudaGetLastError());  // A launch returns no status: ask whether it was accepted.
  CHECK(cudaMemcpy(c, d_c, size, cudaMemcpyDeviceToHost));
  // [/baseline]
  for (float* buffer : {d_a, d_b, d_c}) CHECK(cudaFree(buffer));
}

void one_stream() {
  constexpr std::size_t size = items * sizeof(Value);
  // [stream]
  cudaStream_t stream;
  CHECK(cudaStreamCreate(&stream));

  CHECK(cudaMemcpyAsync(d_in, h_in, size, cudaMemcpyHostToDevice, stream));
  work(d_out, d_in, items, stream);
  CHECK(cudaMemcpyAsync(h_out, d_out, size, cudaMemcpyDeviceToHost, stream));

  CHECK(cudaStreamSynchronize(stream));  // Only now is h_out complete.
  CHECK(cudaStreamDestroy(stream));
  // [/stream]
}

void depth_first() {
  // [chunks]
  for (std::size_t i = 0; i < chunks; ++i) {
    cudaStream_t stream = streams[i % 4];
    CHECK(cudaMemcpyAsync(d_in + i * n, h_in + i * n, bytes, cudaMemcpyHostToDevice, stream));
    work(d_out + i * n, d_in + i * n, n, stream);
    CHECK(cudaMemcpyAsync(h_out + i * n, d_out + i * n, bytes, cudaMemcpyDeviceToHost, stream));
  }
  // [/chunks]
}

void breadth_first() {
  // [breadth]
  for (std::size_t i = 0; i < chunks; ++i)
    CHECK(cudaMemcpyAsync(d_in + i * n, h_in + i * n, bytes, cudaMemcpyHostToDevice, streams[i]));
  for (std::size_t i = 0; i < chunks; ++i) work(d_out + i * n, d_in + i * n, n, streams[i]);
  for (std::size_t i = 0; i < chunks; ++i)
    CHECK(cudaMemcpyAsync(h_out + i * n, d_out + i * n, bytes, cudaMemcpyDeviceToHost, streams[i]));
  // [/breadth]
}

void engines() {
  cudaStream_t up = streams[0], compute = streams[1], down = streams[2];
  cudaEvent_t uploaded = events[0], computed = events[1];
  // [events]
  for (std::size_t i = 0; i < chunks; ++i) {
    CHECK(cudaMemcpyAsync(d_in + i * n, h_in + i * n, bytes, cudaMemcpyHostToDevice, up));
    CHECK(cudaEventRecord(uploaded, up));

    CHECK(cudaStreamWaitEvent(compute, uploaded));
    work(d_out + i * n, d_in + i * n, n, compute);
    CHECK(cudaEventRecord(computed, compute));

    CHECK(cudaStreamWaitEvent(down, computed));
    CHECK(cudaMemcpyAsync(h_out + i * n, d_out + i * n, bytes, cudaMemcpyDeviceToHost, down));
  }
  // [/events]
}

void in_slots() {
  // [slots]
  for (std::size_t i = 0; i < chunks; ++i) {
    const std::size_t s = i % 3;  // The slot.
    CHECK(cudaMemcpyAsync(d_in + s * n, h_in + i * n, bytes, cudaMemcpyHostToDevice, streams[s]));
    work(d_out + s * n, d_in + s * n, n, streams[s]);
    CHECK(cudaMemcpyAsync(h_out + i * n, d_out + s * n, bytes, cudaMemcpyDeviceToHost, streams[s]));
  }
  // [/slots]
}

void staged() {
  // [staging]
  for (std::size_t i = 0; i < chunks; ++i) {
    const std::size_t s = i % 2;
    CHECK(cudaEventSynchronize(events[s]));  // Returns at once in the first round.
    std::memcpy(staging[s], h_in + i * n, bytes);
    CHECK(cudaMemcpyAsync(d_in + s * n, staging[s], bytes, cudaMemcpyHostToDevice, streams[s]));
    CHECK(cudaEventRecord(events[s], streams[s]));
    work(d_out + s * n, d_in + s * n, n, streams[s]);
    CHECK(cudaMemcpyAsync(h_out + i * n, d_out + s * n, bytes, cudaMemcpyDeviceToHost, streams[s]));
  }
  // [/staging]
}

void with_slips() {
  // [slips]
  for (std::size_t i = 0; i < chunks; ++i) {
    cudaStream_t stream = streams[i % 4];
    Value* scratch;
    CHECK(cudaMalloc(&scratch, 4096));  // Slip 2: an allocation, ...
    CHECK(cudaMemcpyAsync(d_in + i * n, h_in + i * n, bytes, cudaMemcpyHostToDevice, stream));
    work(d_out + i * n, d_in + i * n, n);  // Slip 1: no stream is named.
    CHECK(cudaMemcpyAsync(h_out + i * n, d_out + i * n, bytes, cudaMemcpyDeviceToHost, stream));
    CHECK(cudaStreamSynchronize(stream));  // Slip 3: a wait in each round.
    CHECK(cudaFree(scratch));              // ... and its free.
  }
  // [/slips]
}

float time_kernel(cudaStream_t stream) {
  // [timing]
  cudaEvent_t start, stop;
  CHECK(cudaEventCreate(&start));
  CHECK(cudaEventCreate(&stop));

  CHECK(cudaEventRecord(start, stream));
  work(d_out, d_in, items, stream);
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
  const float a[]{1, 2}, b[]{10, 20};
  float c[2]{};
  baseline(c, a, b, 2);
  if (c[0] != 11 || c[1] != 22) {
    std::puts("the baseline gave a wrong result");
    return 1;
  }

  // [pin]
  CHECK(cudaMallocHost(&h_in, items * sizeof(Value)));
  // [/pin]
  CHECK(cudaMallocHost(&h_out, items * sizeof(Value)));
  CHECK(cudaMalloc(&d_in, items * sizeof(Value)));
  CHECK(cudaMalloc(&d_out, items * sizeof(Value)));
  for (auto& buffer : staging) CHECK(cudaMallocHost(&buffer, bytes));
  for (auto& stream : streams) CHECK(cudaStreamCreate(&stream));
  for (auto& event : events) CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));

  Value round = 0;
  for (const auto schedule :
       {one_stream, depth_first, breadth_first, engines, in_slots, staged, with_slips}) {
    ++round;
    for (Value i = 0; i < items; ++i) h_in[i] = i + round;
    schedule();
    CHECK(cudaGetLastError());
    CHECK(cudaDeviceSynchronize());
    if (!std::equal(h_in, h_in + items, h_out,
                    [](Value in, Value out) { return out == kit::scrambled(in); })) {
      std::printf("schedule %u gave a wrong result\n", round);
      return 1;
    }
  }
  std::printf("%u schedules are right; the kernel took %.3f ms, measured\n", round,
              time_kernel(streams[0]));
}
