#pragma once

// For the lessons that are written in plain CUDA. What these helpers make lasts until the program
// ends.

#include <algorithm>
#include <numeric>

#include "kit/kit.hpp"
#include "kit/scramble.hpp"
#include "support/lesson.hpp"

namespace course {

/// Zeros, on the current GPU.
inline Value* on_device(std::size_t items) {
  Value* data = nullptr;
  CHECK(cudaMalloc(&data, items * sizeof(Value)));
  CHECK(cudaMemset(data, 0, items * sizeof(Value)));
  CHECK(cudaDeviceSynchronize());
  return data;
}

/// 0, 1, 2 and so on.
inline Value* pinned(std::size_t items) {
  Value* data = nullptr;
  CHECK(cudaHostAlloc(&data, items * sizeof(Value), cudaHostAllocPortable));
  std::iota(data, data + items, 0);
  return data;
}

/// On the current GPU.
inline std::vector<cudaStream_t> new_streams(std::size_t count) {
  std::vector<cudaStream_t> streams(count);
  for (cudaStream_t& stream : streams) CHECK(cudaStreamCreate(&stream));
  return streams;
}

/// Whether each `out[i]` is `expected(i)`. It then clears them, so that no later run finds them
/// there.
template <class Expected>
bool is_right(Value* out, std::size_t items, Expected expected) {
  bool right = true;
  for (std::size_t i = 0; i < items; ++i)
    right = right && out[i] == expected(static_cast<Value>(i));
  std::fill_n(out, items, 0);
  return right;
}

}  // namespace course
