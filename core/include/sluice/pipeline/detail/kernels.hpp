#pragma once

// The bodies of map, reduce and for_each, for both backends.

#include <algorithm>
#include <bit>
#include <cstdint>

#include <sluice/device/stoppable.hpp>
#include <sluice/pipeline/chunk.hpp>
#include <sluice/pipeline/views.hpp>

namespace sluice::detail {

/// A reduction keeps one partial for each block, which needs no atomics and so repeats exactly.
constexpr unsigned reduce_blocks = 512;

#ifdef __CUDACC__

template <class T, std::size_t N>
struct alignas(N > 1 ? N * sizeof(T) : alignof(T)) Vector {
  T values[N];
};

/// How many values a thread takes so that its widest access is 16 bytes.
template <class... T>
constexpr std::size_t vector_length =
    ((std::has_single_bit(sizeof(T)) && sizeof(T) <= 16) && ...) ? 16 / std::max({sizeof(T)...})
                                                                 : 1;

template <std::size_t N, class... T>
bool vectors_align(const T*... data) {
  return ((reinterpret_cast<std::uintptr_t>(data) % alignof(Vector<T, N>) == 0) && ...);
}

template <std::size_t N, class F, class Out, class... In>
__device__ Vector<Out, N> map_vector(const F& f, Vector<In, N>... in) {
  Vector<Out, N> out;
#pragma unroll
  for (std::size_t i = 0; i < N; ++i) out.values[i] = f(in.values[i]...);
  return out;
}

template <std::size_t N, class F, class Out, class... In>
__global__ void map_kernel(std::uint64_t count, F f, Out* out, const In*... in) {
  const std::uint64_t vector = std::uint64_t{blockIdx.x} * block_size + threadIdx.x;
  if ((vector + 1) * N <= count) {
    reinterpret_cast<Vector<Out, N>*>(out)[vector] =
        map_vector<N, F, Out, In...>(f, reinterpret_cast<const Vector<In, N>*>(in)[vector]...);
  } else {
    for (std::uint64_t i = vector * N; i < count; ++i) out[i] = f(in[i]...);
  }
}

template <class F, class Out, class... In>
struct MapOnGpu {
  F f;

  void operator()(Chunk& chunk, Rows<const In>... in, Rows<Out> out) const {
    constexpr std::size_t n = vector_length<Out, In...>;
    const bool aligned = vectors_align<n>(out.data(), in.data()...);
    const auto kernel = aligned ? map_kernel<n, F, Out, In...> : map_kernel<1, F, Out, In...>;
    launch_own(kernel, blocks(divide_up(out.size(), aligned ? n : 1), block_size), chunk.stream(),
               out.size(), f, out.data(), in.data()...);
  }
};

template <class Total, class Merge, class In>
__global__ void reduce_kernel(std::uint64_t count, Total identity, Merge merge, const In* in,
                              Total* partials) {
  // Room for half of the threads: a block has 48 KiB, and 256 of the largest totals take 64. It is
  // raw storage, since shared memory cannot hold a type with a constructor.
  constexpr unsigned kept = block_size / 2;
  __shared__ alignas(Total) unsigned char storage[kept * sizeof(Total)];
  auto* const totals = reinterpret_cast<Total*>(storage);

  // Each thread merges its share of the values.
  Total mine = identity;
  const std::uint64_t stride = std::uint64_t{gridDim.x} * block_size;
#pragma unroll 8
  for (auto i = std::uint64_t{blockIdx.x} * block_size + threadIdx.x; i < count; i += stride) {
    mine = merge(mine, static_cast<Total>(in[i]));
  }

  // The upper half of the threads hand their totals to the lower half.
  if (threadIdx.x >= kept) totals[threadIdx.x - kept] = mine;
  __syncthreads();
  if (threadIdx.x < kept) totals[threadIdx.x] = merge(mine, totals[threadIdx.x]);

  // Those are then merged in pairs, until one is left.
  for (unsigned half = kept / 2; half != 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half)
      totals[threadIdx.x] = merge(totals[threadIdx.x], totals[threadIdx.x + half]);
  }
  if (threadIdx.x == 0) partials[blockIdx.x] = merge(partials[blockIdx.x], totals[0]);
}

template <class Total, class Merge, class In>
struct ReduceOnGpu {
  Total identity;
  Merge merge;

  void operator()(Chunk& chunk, Rows<const In> in, std::span<Total> partials) const {
    const unsigned grid =
        blocks(std::min<std::uint64_t>(in.size(), reduce_blocks * block_size), block_size);
    launch_own(reduce_kernel<Total, Merge, In>, grid, chunk.stream(), in.size(), identity, merge,
               in.data(), partials.data());
  }
};

template <class F, class... Views>
__global__ void for_each_kernel(std::uint64_t count, std::uint64_t width, F f, Views... views) {
  const std::uint64_t i = std::uint64_t{blockIdx.x} * block_size + threadIdx.x;
  if (i >= count) return;
  const std::uint64_t item = width == 1 ? i : i / width;
  f(Position{static_cast<std::int64_t>(item), static_cast<std::int64_t>(i - item * width)},
    views...);
}

template <class F>
struct ForEachOnGpu {
  F f;
  std::uint64_t width;

  template <class... Views>
  void operator()(Chunk& chunk, Views... views) const {
    const std::uint64_t count = chunk.items() * width;
    launch_own(for_each_kernel<F, Views...>, blocks(count, block_size), chunk.stream(), count,
               width, f, views...);
  }
};

#endif

template <class F, class Out, class... In>
struct MapOnCpu {
  F f;

  void operator()(Chunk& chunk, Rows<const In>... in, Rows<Out> out) const {
    stoppable_ranges(out.size(), chunk.stop_token(), [&](std::uint64_t first, std::uint64_t end) {
      map_range(first, end, in..., out);
    });
  }

  // The views come by value, so that the compiler knows that no store changes them.
  void map_range(std::uint64_t first, std::uint64_t end, Rows<const In>... in,
                 Rows<Out> out) const {
    for (std::uint64_t i = first; i < end; ++i) out[i] = f(in[i]...);
  }
};

template <class Total, class Merge, class In>
struct ReduceOnCpu {
  Merge merge;

  void operator()(Chunk& chunk, Rows<const In> in, std::span<Total> partials) const {
    stoppable_ranges(in.size(), chunk.stop_token(), [&](std::uint64_t first, std::uint64_t end) {
      Total total = partials[0];
      for (const In& value : std::span(in.data() + first, end - first))
        total = merge(total, static_cast<Total>(value));
      partials[0] = total;
    });
  }
};

template <class F>
struct ForEachOnCpu {
  F f;
  std::uint64_t width;

  template <class... Views>
  void operator()(Chunk& chunk, Views... views) const {
    stoppable_ranges(chunk.items() * width, chunk.stop_token(),
                     [&](std::uint64_t first, std::uint64_t end) { visit(first, end, views...); });
  }

  template <class... Views>
  void visit(std::uint64_t first, std::uint64_t end, Views... views) const {
    Position at{static_cast<std::int64_t>(first / width), static_cast<std::int64_t>(first % width)};
    for (std::uint64_t row = first - first % width; row < end; row += width) {
      const auto columns = static_cast<std::int64_t>(std::min(width, end - row));
      for (; at.column < columns; ++at.column) f(at, views...);
      at = {at.item + 1, 0};
    }
  }
};

/// Tells a `for_each` functor its step.
template <class F>
struct AtStep {
  F f;
  std::uint64_t step;

  template <class... Views>
  SLUICE_FN void operator()(Position at, Views&... views) const {
    StepPosition with_step{at, step};
    f(with_step, views...);
  }
};

/// `ForEachOnGpu` or `ForEachOnCpu`, for a functor that takes a `StepPosition`.
template <template <class> class ForEach, class F>
struct ForEachAtStep {
  F f;
  std::uint64_t width;

  template <class... Views>
  void operator()(Chunk& chunk, Views... views) const {
    ForEach<AtStep<F>>{{f, chunk.step()}, width}(chunk, views...);
  }
};

}  // namespace sluice::detail
