#pragma once

// What `scan` and `select` share. A chunk is cut into spans, one for each warp. A first pass finds
// the sum of all that lies before each span, and then each warp goes through its own alone. Unlike
// a single-pass scan, this adds in the same order every time, so floating-point sums repeat.

#include <algorithm>
#include <cstdint>

#include <sluice/device/kernel.hpp>

namespace sluice::pipelines {

constexpr unsigned warp_size = 32;

struct Spans {
  /// Enough warps to fill a large GPU.
  static constexpr unsigned most = 2048;
  /// The loads that a lane has in flight.
  static constexpr unsigned batch = 8;
  static constexpr unsigned block_size = 128;

  /// For one value or more.
  explicit Spans(std::uint64_t chunk_values)
      : values(chunk_values),
        length(round_up(divide_up(values, most), batch * warp_size)),
        count(static_cast<unsigned>(divide_up(values, length))) {}

  SLUICE_FN std::uint64_t begin(unsigned span) const { return span * length; }
  SLUICE_FN std::uint64_t end(unsigned span) const { return std::min(begin(span + 1), values); }
  unsigned grid() const { return blocks(count * warp_size, block_size); }

  std::uint64_t values;
  std::uint64_t length;
  unsigned count;
};

/// Sets `starts[s]` to the sum of `term(value)` before span s. The last, `starts[spans.count]`, is
/// the whole chunk's.
template <class T, class Term, class Sum>
void find_starts_on_cpu(const Spans& spans, const T* in, Term term, Sum* starts) {
  starts[0] = 0;
  for (unsigned span = 0; span < spans.count; ++span) {
    Sum sum = 0;
    for (std::uint64_t i = spans.begin(span); i < spans.end(span); ++i) sum += term(in[i]);
    starts[span + 1] = starts[span] + sum;
  }
}

#ifdef __CUDACC__

constexpr unsigned all_lanes = 0xffffffff;

__device__ inline unsigned this_lane() { return threadIdx.x % warp_size; }
__device__ inline unsigned this_span() {
  return (blockIdx.x * blockDim.x + threadIdx.x) / warp_size;
}

/// The sum of this lane's value and those of the lanes below it.
template <class Sum>
__device__ Sum warp_scan(Sum value) {
#pragma unroll
  for (unsigned distance = 1; distance < warp_size; distance *= 2) {
    const Sum below = __shfl_up_sync(all_lanes, value, distance);
    if (this_lane() >= distance) value += below;
  }
  return value;
}

/// Calls `f(i, in[i])` for 32 adjacent values at a time, in order. All lanes call it together, so
/// some get an i past the end, with a value of 0.
template <class T, class F>
__device__ void warp_visit(const T* in, std::uint64_t begin, std::uint64_t end, F f) {
  for (std::uint64_t first = begin; first < end; first += Spans::batch * warp_size) {
    const std::uint64_t mine = first + this_lane();
    T values[Spans::batch];
#pragma unroll
    for (unsigned k = 0; k < Spans::batch; ++k) {
      values[k] = mine + k * warp_size < end ? in[mine + k * warp_size] : T{};
    }
#pragma unroll
    for (unsigned k = 0; k < Spans::batch; ++k) f(mine + k * warp_size, values[k]);
  }
}

/// Inclusive prefix sums of `term(value)` by one warp, from `before` on. `in` may be `out`.
template <class T, class Term, class Out, class Sum>
__device__ void warp_prefix_sums(const T* in, Term term, Out* out, std::uint64_t begin,
                                 std::uint64_t end, Sum before) {
  warp_visit(in, begin, end, [&](std::uint64_t i, T value) {
    const Sum sum = warp_scan<Sum>(i < end ? term(value) : 0);
    if (i < end) out[i] = static_cast<Out>(before + sum);
    before += __shfl_sync(all_lanes, sum, warp_size - 1);
  });
}

template <class T, class Term, class Sum>
__global__ void span_totals_kernel(Spans spans, const T* in, Term term, Sum* totals) {
  const unsigned span = this_span();
  if (span >= spans.count) return;
  const std::uint64_t end = spans.end(span);
  Sum sum = 0;
  warp_visit(in, spans.begin(span), end, [&](std::uint64_t i, T value) {
    if (i < end) sum += term(value);
  });
  sum = warp_scan(sum);
  if (this_lane() == warp_size - 1) totals[span] = sum;
}

template <class Sum>
__global__ void span_starts_kernel(unsigned count, Sum* starts) {
  if (threadIdx.x == 0) starts[0] = 0;
  warp_prefix_sums(starts + 1, [](Sum total) { return total; }, starts + 1, 0, count, Sum{0});
}

/// As `find_starts_on_cpu`.
template <class T, class Term, class Sum>
void find_starts(const Spans& spans, const T* in, Term term, Sum* starts, CudaStream stream) {
  span_totals_kernel<<<spans.grid(), Spans::block_size, 0, stream>>>(spans, in, term, starts + 1);
  span_starts_kernel<<<1, warp_size, 0, stream>>>(spans.count, starts);
}

#endif

}  // namespace sluice::pipelines
