#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include <sluice/device/stream.hpp>

namespace sluice::detail {

/// A stream or event of the backend, with the index of its device.
template <class Native>
struct Handle {
  std::uint32_t device = 0;
  Native native = nullptr;
};
using StreamHandle = Handle<CudaStream>;
using EventHandle = Handle<void*>;

inline StreamHandle handle_of(const Stream& stream) {
  return {stream.device().index(), stream.handle()};
}
inline EventHandle handle_of(const Event& event) {
  return {event.device().index(), event.handle()};
}

/// Copies and kernels that one call launches together, as often as is wanted.
class CudaGraph {
 public:
  struct Node {
    std::variant<Copy, Kernel> work{};
    /// The kernel's GPU body only calls `launch_own`. Any other is captured from a stream.
    bool own = false;
    /// Indices of earlier nodes.
    std::vector<std::size_t> after{};
  };

  virtual ~CudaGraph() = default;

  /// False once memory that it copies has been freed or unpinned, even if other memory lies there
  /// now. It must not be launched then.
  virtual bool is_current() const = 0;
  virtual void launch(StreamHandle stream) = 0;
};

/// All that Sluice asks of a device, with CUDA's meaning. Any thread may call.
class BackendInterface {
 public:
  virtual ~BackendInterface() = default;

  virtual Backend kind() const = 0;
  virtual const std::vector<DeviceProperties>& devices() const = 0;
  virtual std::uint64_t free_memory(std::uint32_t device) = 0;

  virtual void* allocate(std::uint32_t device, Memory memory, std::uint64_t bytes) = 0;
  /// Waits for the devices first, as does `unpin`.
  virtual void release(std::uint32_t device, Memory memory, void* data,
                       std::uint64_t bytes) noexcept = 0;
  virtual void pin(std::uint32_t device, void* data, std::uint64_t bytes) = 0;
  virtual void unpin(std::uint32_t device, void* data) noexcept = 0;
  virtual Memory memory_of(const void* data, std::uint64_t bytes) = 0;
  /// Whether kernels on the first device can use this pinned or device memory by that address.
  virtual bool kernels_reach(const void* data) = 0;

  virtual CudaStream create_stream(std::uint32_t device, Lane::Kind kind,
                                   const std::string& name) = 0;
  virtual void destroy(StreamHandle stream) noexcept = 0;
  /// The kind of a stream that the user made. Throws `InputError`, which calls the stream `name`,
  /// if the device cannot use it.
  virtual Lane::Kind kind_of_borrowed(StreamHandle stream, const std::string& name) = 0;
  /// Tells apart the streams that one handle can stand for: each thread has its own
  /// `cudaStreamPerThread`, and a new stream may get the handle of one that was destroyed.
  virtual std::uint64_t id_of(StreamHandle stream) = 0;
  virtual void* create_event(std::uint32_t device, bool timed) = 0;
  virtual void destroy(EventHandle event) noexcept = 0;

  virtual void copy(StreamHandle stream, const Copy& copy) = 0;
  /// Several copies of one row each, between pinned and device memory, in any order.
  virtual void copy_batch(StreamHandle stream, std::span<const Copy> copies) = 0;
  virtual void launch(StreamHandle stream, const Kernel& kernel) = 0;
  virtual void record(StreamHandle stream, EventHandle event) = 0;
  virtual void wait(StreamHandle stream, EventHandle event) = 0;

  /// Throws if the driver refuses, having run nothing.
  virtual std::unique_ptr<CudaGraph> make_cuda_graph(std::uint32_t device,
                                                     const std::vector<CudaGraph::Node>& nodes) = 0;

  virtual bool done(EventHandle event) = 0;
  virtual void synchronize(EventHandle event) = 0;
  virtual void synchronize(StreamHandle stream) = 0;
  virtual void synchronize(std::uint32_t device) = 0;
  virtual double elapsed_ms(EventHandle start, EventHandle stop) = 0;

  /// Opens and closes a range for profilers, on the calling thread.
  virtual void push_range(const std::string& /*name*/) noexcept {}
  virtual void pop_range() noexcept {}
};

std::unique_ptr<BackendInterface> make_cpu_backend(const DeviceOptions& options);
/// The cpu backend in whose device memory `data` is, or null.
BackendInterface* cpu_backend_holding(const void* data);

/// Throws `DeviceError` with what is missing and its cure.
std::unique_ptr<BackendInterface> make_cuda_backend(const DeviceOptions& options);
int count_gpus();

/// CUDA's number for the GPU in whose memory `data` is, whoever allocated it. It does not start
/// CUDA.
std::optional<int> gpu_holding(const void* data);
/// Waits for that GPU's work, and then copies.
void copy_from_gpu(int ordinal, void* to, const void* from, std::uint64_t bytes);

/// The bytes from a copy's first to its last on the side that has `pitch`.
inline std::uint64_t extent(const Copy& copy, std::uint64_t pitch) {
  return copy.rows == 0 ? 0 : (copy.rows - 1) * (pitch != 0 ? pitch : copy.bytes) + copy.bytes;
}

inline std::array<Access, 2> accesses_of(const Copy& copy) {
  return {{{copy.from, extent(copy, copy.from_pitch), false},
           {copy.to, extent(copy, copy.to_pitch), true}}};
}

/// Throws `InputError`, with the way out, unless there is a body for `backend`.
void check_body(Backend backend, const std::string& what, bool on_gpu, bool on_cpu);

}  // namespace sluice::detail
