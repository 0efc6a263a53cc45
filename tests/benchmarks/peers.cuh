#pragma once

// The hand-written programs that Sluice is held against. They use plain CUDA and nothing of Sluice.

#include <cuda_runtime.h>
#include <immintrin.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <stdexcept>
#include <thread>
#include <vector>

namespace peers {

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

/// c = f(a, b) on 32-bit values, four to a thread. With no `b` it is f(a).
template <class F, class T, class... In>
__global__ void kernel(F f, std::size_t quads, T* c, const In*... in) {
  struct alignas(16) Quad {
    T at[4];
  };
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i >= quads) return;
  const auto apply = [&](auto... quad) {
    return Quad{{f(quad.at[0]...), f(quad.at[1]...), f(quad.at[2]...), f(quad.at[3]...)}};
  };
  reinterpret_cast<Quad*>(c)[i] = apply(reinterpret_cast<const Quad*>(in)[i]...);
}

/// Streaming stores with a prefetch, for `bytes` of at least 128.
__attribute__((target("avx2"))) inline void stream_copy(void* to, const void* from,
                                                        std::size_t bytes) {
  auto* const out = static_cast<char*>(to);
  const auto* const in = static_cast<const char*>(from);
  std::size_t i = -reinterpret_cast<std::uintptr_t>(to) % 64;
  std::memcpy(out, in, i);
  for (; i + 64 <= bytes; i += 64) {
    __builtin_prefetch(in + i + 4096, 0, 2);
    for (const std::size_t at : {i, i + 32}) {
      _mm256_stream_si256(reinterpret_cast<__m256i*>(out + at),
                          _mm256_loadu_si256(reinterpret_cast<const __m256i*>(in + at)));
    }
  }
  _mm_sfence();
  std::memcpy(out + i, in + i, bytes - i);
}

/// What `enqueue` puts on a stream, as a CUDA Graph. A call runs it and waits.
class Graph {
 public:
  Graph(cudaStream_t stream, const std::function<void()>& enqueue) : stream_(stream) {
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    enqueue();
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    executable_.reset(executable, cudaGraphExecDestroy);
    check(cudaGraphDestroy(graph));
  }

  void operator()() const {
    check(cudaGraphLaunch(executable_.get(), stream_));
    check(cudaStreamSynchronize(stream_));
  }

 private:
  cudaStream_t stream_;
  std::shared_ptr<CUgraphExec_st> executable_;
};

/// A map of `Inputs` arrays of `n` values, a power of two. All memory, streams and events are made
/// beforehand, and the device holds whole arrays, so no chunk ever waits for a buffer.
template <class T, std::size_t Inputs, class F>
class Map {
 public:
  struct Arrays {
    std::array<const T*, Inputs> in;
    T* out;
  };

  static constexpr std::size_t most_threads = 64;
  static constexpr std::size_t most_piece = (std::size_t{4} << 20) / sizeof(T);

  Map(F f, std::size_t n) : f_(f), n_(n) {
    for (T*& array : device_) check(cudaMalloc(&array, n * sizeof(T)));
    for (auto& stream : streams_) check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    for (auto& event : events_) check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  }
  Map(const Map&) = delete;
  Map& operator=(const Map&) = delete;
  ~Map() {
    for (T* array : device_) cudaFree(array);
    for (auto* stream : streams_) cudaStreamDestroy(stream);
    for (auto* event : events_) cudaEventDestroy(event);
  }

  /// The course's way, from any memory.
  void synchronous(const Arrays& host) {
    for (std::size_t i = 0; i < Inputs; ++i)
      check(cudaMemcpy(device_[i], host.in[i], n_ * sizeof(T), cudaMemcpyHostToDevice));
    launch(on_device(), 0, n_, nullptr);
    check(cudaMemcpy(host.out, device_[Inputs], n_ * sizeof(T), cudaMemcpyDeviceToHost));
  }

  void stream_per_engine(const Arrays& pinned, std::size_t chunks) {
    enqueue_by_engine(pinned, chunks);
    check(cudaStreamSynchronize(streams_[2]));
  }

  void four_streams(const Arrays& pinned, std::size_t chunks) {
    enqueue_by_chunk(pinned, chunks);
    check(cudaDeviceSynchronize());
  }

  /// One of those two, captured.
  Graph as_graph(const Arrays& pinned, std::size_t chunks, bool by_engine) {
    return {streams_[0], [&] {
              for (std::size_t i = 1; i < 4; ++i) follow(i, 0);
              by_engine ? enqueue_by_engine(pinned, chunks) : enqueue_by_chunk(pinned, chunks);
              for (std::size_t i = 1; i < 4; ++i) follow(0, i);
            }};
  }

  /// Applies `f` so many times in a row, to one input. With `zero_copy`, the first kernel reads the
  /// pinned memory and the last writes it.
  Graph chain_as_graph(const Arrays& pinned, std::size_t kernels, bool zero_copy) {
    return {streams_[0], [&] {
              if (!zero_copy) copy(device_[0], pinned.in[0], n_, streams_[0]);
              for (std::size_t k = 0; k < kernels; ++k) {
                launch({{zero_copy && k == 0 ? pinned.in[0] : device_[k % 2]},
                        zero_copy && k + 1 == kernels ? pinned.out : device_[1 - k % 2]},
                       0, n_, streams_[0]);
              }
              if (!zero_copy) copy(pinned.out, device_[kernels % 2], n_, streams_[0]);
            }};
  }

  void kernel_alone() {
    launch(on_device(), 0, n_, streams_[0]);
    check(cudaStreamSynchronize(streams_[0]));
  }

  /// The bytes both ways at once, with nothing between them.
  void copies_alone(const Arrays& pinned, std::size_t chunks) {
    const std::size_t size = n_ / chunks;
    for (std::size_t first = 0; first < n_; first += size) {
      for (std::size_t i = 0; i < Inputs; ++i)
        copy(device_[i] + first, pinned.in[i] + first, size, streams_[0]);
      copy(pinned.out + first, device_[Inputs] + first, size, streams_[1]);
    }
    check(cudaDeviceSynchronize());
  }

  void zero_copy(const Arrays& pinned) {
    launch(pinned, 0, n_, streams_[0]);
    check(cudaStreamSynchronize(streams_[0]));
  }

  /// Each thread takes pieces in turn, and fills one half of its pinned buffers while the other is
  /// on the GPU. `pinned` has room for 2 * (Inputs + 1) pieces for each thread. With `cached` they
  /// are filled by ordinary stores.
  void bounce_buffers(const Arrays& host, T* pinned, std::size_t threads, std::size_t piece,
                      bool cached) {
    std::atomic<std::size_t> next = 0;
    const auto work = [&](std::size_t thread) {
      std::array<std::size_t, 2> in_flight{n_, n_};
      for (std::size_t half = 0, first = 0;
           first < n_ || in_flight[half] < n_ || in_flight[1 - half] < n_; half ^= 1) {
        T* const buffers = pinned + (2 * thread + half) * (Inputs + 1) * piece;
        cudaEvent_t done = events_[2 * thread + half];
        if (in_flight[half] < n_) {
          check(cudaEventSynchronize(done));
          stream_copy(host.out + in_flight[half], buffers + Inputs * piece, piece * sizeof(T));
        }
        in_flight[half] = first = next.fetch_add(piece);
        if (first >= n_) continue;
        for (std::size_t i = 0; i < Inputs; ++i) {
          if (cached) {
            std::memcpy(buffers + i * piece, host.in[i] + first, piece * sizeof(T));
          } else {
            stream_copy(buffers + i * piece, host.in[i] + first, piece * sizeof(T));
          }
          copy(device_[i] + first, buffers + i * piece, piece, streams_[thread]);
        }
        launch(on_device(), first, piece, streams_[thread]);
        copy(buffers + Inputs * piece, device_[Inputs] + first, piece, streams_[thread]);
        check(cudaEventRecord(done, streams_[thread]));
      }
    };
    std::vector<std::jthread> others;
    for (std::size_t thread = 1; thread < threads; ++thread) others.emplace_back(work, thread);
    work(0);
  }

 private:
  void follow(std::size_t later, std::size_t earlier) {
    check(cudaEventRecord(events_[earlier], streams_[earlier]));
    check(cudaStreamWaitEvent(streams_[later], events_[earlier]));
  }

  void enqueue_by_engine(const Arrays& pinned, std::size_t chunks) {
    const std::size_t size = n_ / chunks;
    for (std::size_t first = 0; first < n_; first += size) {
      for (std::size_t i = 0; i < Inputs; ++i)
        copy(device_[i] + first, pinned.in[i] + first, size, streams_[0]);
      follow(1, 0);
      launch(on_device(), first, size, streams_[1]);
      follow(2, 1);
      copy(pinned.out + first, device_[Inputs] + first, size, streams_[2]);
    }
  }

  void enqueue_by_chunk(const Arrays& pinned, std::size_t chunks) {
    const std::size_t size = n_ / chunks;
    for (std::size_t k = 0; k < chunks; ++k) {
      cudaStream_t stream = streams_[k % 4];
      for (std::size_t i = 0; i < Inputs; ++i)
        copy(device_[i] + k * size, pinned.in[i] + k * size, size, stream);
      launch(on_device(), k * size, size, stream);
      copy(pinned.out + k * size, device_[Inputs] + k * size, size, stream);
    }
  }

  static void copy(T* to, const T* from, std::size_t size, cudaStream_t stream) {
    check(cudaMemcpyAsync(to, from, size * sizeof(T), cudaMemcpyDefault, stream));
  }

  Arrays on_device() const {
    Arrays arrays{{}, device_[Inputs]};
    std::copy_n(device_.begin(), Inputs, arrays.in.begin());
    return arrays;
  }

  void launch(const Arrays& at, std::size_t first, std::size_t size, cudaStream_t stream) const {
    const auto grid = static_cast<unsigned>((size / 4 + 255) / 256);
    if constexpr (Inputs == 1) {
      kernel<<<grid, 256, 0, stream>>>(f_, size / 4, at.out + first, at.in[0] + first);
    } else {
      kernel<<<grid, 256, 0, stream>>>(f_, size / 4, at.out + first, at.in[0] + first,
                                       at.in[1] + first);
    }
    check(cudaGetLastError());
  }

  F f_;
  std::size_t n_;
  std::array<T*, Inputs + 1> device_{};
  std::array<cudaStream_t, most_threads> streams_{};
  std::array<cudaEvent_t, 2 * most_threads> events_{};
};

}  // namespace peers
