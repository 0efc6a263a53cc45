// The kit on a real GPU. stand_in/kernels.cpp is its twin for the grader.

#include <algorithm>
#include <chrono>
#include <thread>

#include "kit.hpp"
#include "requests.hpp"
#include "scramble.hpp"

namespace kit {
namespace {

__device__ std::size_t first_item() { return std::size_t{blockIdx.x} * blockDim.x + threadIdx.x; }

__device__ std::size_t threads_in_grid() { return std::size_t{gridDim.x} * blockDim.x; }

// `step` is an argument, since the compiler would fold the rounds of a constant into one.
__global__ void work_kernel(Value* out, const Value* in, std::size_t n, Step step) {
  for (std::size_t i = first_item(); i < n; i += threads_in_grid()) {
    Value x = in[i];
    for (unsigned round = 0; round < steps_in_work; ++round) x = x * step.times + step.plus;
    out[i] = x;
  }
}

__global__ void add_kernel(Value* out, const Value* a, const Value* b, std::size_t n) {
  if (const std::size_t i = first_item(); i < n) out[i] = a[i] + b[i];
}

__global__ void add_up_kernel(Value* total, const Value* in, std::size_t n) {
  Value sum = 0;
  for (std::size_t i = first_item(); i < n; i += threads_in_grid()) sum += in[i];
  for (int lanes = 16; lanes > 0; lanes /= 2) sum += __shfl_down_sync(~0U, sum, lanes);
  if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}

unsigned blocks_for(std::size_t n) { return static_cast<unsigned>((n + 255) / 256); }

}  // namespace

// [work]
void work(Value* out, const Value* in, std::size_t n, cudaStream_t stream) {
  if (n > 0) work_kernel<<<blocks_for(n), 256, 0, stream>>>(out, in, n, one_step);
}
// [/work]

void narrow_work(Value* out, const Value* in, std::size_t n, cudaStream_t stream) {
  if (n > 0) work_kernel<<<narrow_blocks, 1024, 0, stream>>>(out, in, n, one_step);
}

void add(Value* out, const Value* a, const Value* b, std::size_t n, cudaStream_t stream) {
  if (n > 0) add_kernel<<<blocks_for(n), 256, 0, stream>>>(out, a, b, n);
}

void add_up(Value* total, const Value* in, std::size_t n, cudaStream_t stream) {
  if (n > 0) add_up_kernel<<<std::min(blocks_for(n), 512U), 256, 0, stream>>>(total, in, n);
}

void await_arrival(double ms) {
  // A sleep may last far longer than was asked.
  const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double, std::milli>(ms);
  while (std::chrono::steady_clock::now() < end) std::this_thread::yield();
}

void note_reply(const Request&) {}

}  // namespace kit
