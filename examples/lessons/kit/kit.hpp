#pragma once

// All that an exercise in plain CUDA gets from the course: a job, and kernels to do it with.
// Nothing in this folder uses Sluice, so nvcc alone can build it. See docs/lessons/exercises.md.

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdio>
#include <cstdlib>

// [check]
#define CHECK(call)                                                                         \
  do {                                                                                      \
    if (const cudaError_t status_ = (call); status_ != cudaSuccess) {                       \
      std::fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, cudaGetErrorString(status_)); \
      std::exit(1);                                                                         \
    }                                                                                       \
  } while (false)
// [/check]

namespace kit {

/// Sums of these wrap around, so a right result is right to the last bit.
using Value = unsigned;

/// Arrays of `n` values in the host's memory. They are pinned, unless an exercise says otherwise.
struct Job {
  const Value* in = nullptr;
  /// Null unless the exercise has a second input.
  const Value* in2 = nullptr;
  Value* out = nullptr;
  std::size_t n = 0;
  /// For an exercise that asks for a sum.
  Value total = 0;
};

// Each of the next four launches one kernel on `stream`, and returns without waiting for it. As in
// a launch, leaving the stream out means the default stream. `out` may be the same as an input.

/// `out[i] = scrambled(in[i])`. It takes about as long as uploading the same items.
void work(Value* out, const Value* in, std::size_t n, cudaStream_t stream = nullptr);

/// The same, by a grid of only 8 blocks. It is slower, and leaves most of a large GPU idle.
void narrow_work(Value* out, const Value* in, std::size_t n, cudaStream_t stream = nullptr);

/// `out[i] = a[i] + b[i]`. It takes next to no time.
void add(Value* out, const Value* a, const Value* b, std::size_t n, cudaStream_t stream = nullptr);

/// Adds all of `in` to `*total`, which is on the device too. It adds atomically, and takes next to
/// no time.
void add_up(Value* total, const Value* in, std::size_t n, cudaStream_t stream = nullptr);

/// For exercise 11: a small job that somebody is waiting for. Its arrays are pinned.
struct Request {
  const Value* in = nullptr;
  Value* out = nullptr;
  std::size_t n = 0;
};

/// No request has more items.
constexpr std::size_t most_request_items = 4096;

/// Waits until a request arrives. Returns false, at once, if there will be no more.
bool next_request(Request& request);

/// Hands the answer over, so `request.out` must be complete.
void reply(const Request& request);

}  // namespace kit

/// An exercise defines this in place of `main`. The results must be complete when it returns.
void solve(kit::Job& job);
