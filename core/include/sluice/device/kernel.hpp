#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>

#include <sluice/device/access.hpp>
#include <sluice/device/stoppable.hpp>
#include <sluice/trace/trace.hpp>
#include <sluice/units.hpp>

/// Marks a lambda, functor or function that runs on both backends. Such a lambda captures by value,
/// and can be neither generic nor inside a generic lambda or an `auto` function: name a functor
/// there.
#ifdef __CUDACC__
#define SLUICE_FN __host__ __device__
#else
#define SLUICE_FN
#endif

struct CUstream_st;

namespace sluice {

/// The same type as `cudaStream_t`.
using CudaStream = CUstream_st*;

/// Work for a stream, with a body for either backend or both.
struct Kernel {
  std::string name{};
  /// Only enqueues work on the stream it is given.
  std::function<void(CudaStream)> on_gpu{};
  /// Does the work, when the stream reaches it: capture by value.
  std::function<void()> on_cpu{};
  Accesses accesses{};
  /// If `cost.bytes` is 0, the total size of `accesses` is used.
  Cost cost{};
  /// In a `TaskGraph`: what `Stage::allow_cuda_graph` says of a stage.
  bool allows_cuda_graph = false;
};

namespace detail {

/// The threads of a block in Sluice's own kernels.
constexpr unsigned block_size = 256;

/// While this thread builds a CUDA Graph, adds the launch to it. Otherwise it returns false.
bool added_to_cuda_graph(const void* kernel, unsigned blocks, void** arguments);

/// A body that `each` made, which on the GPU does nothing but call `launch_own`. A body that the
/// user puts in its place has another type.
template <class... Parameters>
struct OwnBody {
  std::function<void(Parameters...)> body;

  void operator()(Parameters... arguments) const { body(arguments...); }
};

[[noreturn]] void throw_too_many_blocks(std::uint64_t blocks);

// Some templates have a different body under nvcc than under the host compiler, or under other
// flags, and the linker would keep either one. Such templates take this tag as a parameter, so that
// each body gets its own symbol.
template <bool Nvcc, bool PerThread>
struct CompilerTag {
  /// Whether a launch that names no stream goes to `cudaStreamPerThread`.
  static constexpr bool per_thread_default = PerThread;
};

using Compiler = CompilerTag<
#ifdef __CUDACC__
    true,
#else
    false,
#endif
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
    true>;
#else
    false>;
#endif

}  // namespace detail

/// The blocks that give `threads` threads, and at least one. Throws `InputError` past CUDA's limit.
inline unsigned blocks(Count threads, Count block_size) {
  const std::uint64_t count = std::max<std::uint64_t>(1, divide_up(threads, block_size));
  if (count >> 31 != 0) detail::throw_too_many_blocks(count);
  return static_cast<unsigned>(count);
}

#ifdef __CUDACC__
namespace detail {

/// Stops the build where a functor is made into a kernel without `--expt-relaxed-constexpr`. It is
/// a template so that a file which makes no such kernel does not need the flag.
template <class Tag>
struct NvccFlags {
#if defined(__CUDACC_RELAXED_CONSTEXPR__) || !defined(__NVCC__)  // clang has no need of the flag
  static constexpr bool given = true;
#else
  // Without the flag, a functor that calls std::max, or indexes a std::span, would silently do
  // nothing.
  static constexpr bool given = !std::is_class_v<Tag>;
#endif
  static_assert(given,
                "sluice: give nvcc --expt-relaxed-constexpr, which a SLUICE_FN kernel needs");
};

/// Launches one of Sluice's own kernels.
template <class... Parameters>
void launch_own(void (*kernel)(Parameters...), unsigned grid, CudaStream stream,
                std::type_identity_t<Parameters>... arguments) {
  void* addresses[] = {static_cast<void*>(std::addressof(arguments))...};
  if (!added_to_cuda_graph(reinterpret_cast<const void*>(kernel), grid, addresses))
    kernel<<<grid, block_size, 0, stream>>>(arguments...);
}

template <class F>
__global__ void each_kernel(std::uint64_t count, F f) {
  const std::uint64_t stride = std::uint64_t{gridDim.x} * block_size;
  for (auto i = std::uint64_t{blockIdx.x} * block_size + threadIdx.x; i < count; i += stride) f(i);
}

template <class F>
void launch_each(CudaStream stream, std::uint64_t count, const F& f) {
  const unsigned grid = blocks(std::min<std::uint64_t>(count, 1ULL << 30), block_size);
  launch_own(each_kernel<F>, grid, stream, count, f);
}

}  // namespace detail
#endif

/// A kernel that calls the `SLUICE_FN` functor `f(i)` for each i below `count`, in any order.
/// It has a GPU body only where nvcc compiles the call.
template <class F, class Compiler = detail::Compiler>
Kernel each(std::string name, Count count, F f, Accesses accesses = {}, Cost cost = {}) {
  Kernel kernel{.name = std::move(name), .accesses = std::move(accesses), .cost = cost};
  constexpr bool fits = std::is_invocable_v<const F&, std::uint64_t&>;
  static_assert(
      fits, "sluice: the functor of each must have a const operator() that takes (std::uint64_t)");
  if constexpr (fits) {
    kernel.on_cpu = detail::OwnBody<>{[=] {
      stoppable_ranges(count, detail::thread_stop_token(),
                       [&f](std::uint64_t first, std::uint64_t end) {
                         for (std::uint64_t i = first; i < end; ++i) f(i);
                       });
    }};
#ifdef __CUDACC__
    if constexpr (detail::NvccFlags<Compiler>::given)
      kernel.on_gpu = detail::OwnBody<CudaStream>{
          [=](CudaStream stream) { detail::launch_each(stream, count, f); }};
#endif
  }
  return kernel;
}

}  // namespace sluice
