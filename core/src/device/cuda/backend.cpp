#include "device/backend.hpp"

#include <fmt/format.h>
#include <nvtx3/nvToolsExtCudaRt.h>

#include <algorithm>
#include <new>

#include <sluice/error.hpp>

#include "device/cuda/gpu.hpp"
#include "device/cuda/graph.hpp"
#include "device/host_memory.hpp"

namespace sluice::detail {
namespace {

constexpr std::align_val_t pageable_alignment{256};
constexpr unsigned register_flags = cudaHostRegisterPortable | cudaHostRegisterMapped;

cudaEvent_t native(EventHandle event) { return static_cast<cudaEvent_t>(event.native); }

/// For clean-up, which has nobody to tell: the device may be lost, or CUDA unloading at exit.
void ignore(cudaError_t status) {
  if (status != cudaSuccess) cudaGetLastError();
}

cudaPointerAttributes attributes_of(const void* address) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, address), "cudaPointerGetAttributes");
  return attributes;
}

class CudaBackend final : public BackendInterface {
 public:
  explicit CudaBackend(const DeviceOptions& options) {
    if (options.devices.empty()) gpus_.emplace_back(std::nullopt);
    for (const int ordinal : options.devices) gpus_.emplace_back(ordinal);
    for (const Gpu& gpu : gpus_) devices_.push_back(gpu.properties);
  }

  Backend kind() const override { return Backend::cuda; }
  const std::vector<DeviceProperties>& devices() const override { return devices_; }

  std::uint64_t free_memory(std::uint32_t device) override {
    const Current current(gpus_[device]);
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
    return free;
  }

  void* allocate(std::uint32_t device, Memory memory, std::uint64_t bytes) override {
    const Current current(gpus_[device]);
    const auto action = [&](const char* kind) {
      return fmt::format("allocating {} of {} memory", format_size(bytes), kind);
    };
    // Pinning touches every page. Reading the container's files takes longer than pinning a little.
    if (memory == Memory::pinned && bytes >= 16_MiB)
      check_container_room("pinned memory", bytes, "set a smaller budget");
    void* data = nullptr;
    if (memory == Memory::device) {
      check(cudaMalloc(&data, bytes), action("device"));
    } else if (memory == Memory::managed) {
      check(cudaMallocManaged(&data, bytes), action("managed"));
    } else if (memory == Memory::pageable) {
      data = ::operator new(bytes, pageable_alignment, std::nothrow);
      if (data == nullptr) check(cudaErrorMemoryAllocation, action("ordinary"));
    } else if (pins_huge_pages(device, bytes)) {
      data = map_huge(bytes, devices_[device].numa_node);
      const auto status = data != nullptr ? cudaHostRegister(data, bytes, register_flags)
                                          : cudaErrorMemoryAllocation;
      if (status != cudaSuccess && data != nullptr) unmap_huge(data, bytes);
      check(as_refusal(status), action("pinned"));
    } else {
      check(as_refusal(cudaHostAlloc(&data, bytes, cudaHostAllocPortable | cudaHostAllocMapped)),
            action("pinned"));
    }
    return data;
  }

  void release(std::uint32_t device, Memory memory, void* data,
               std::uint64_t bytes) noexcept override {
    drain();
    const Current current(gpus_[device]);
    if (memory == Memory::device || memory == Memory::managed) {
      ignore(cudaFree(data));
    } else if (memory == Memory::pageable) {
      ::operator delete(data, pageable_alignment);
    } else if (pins_huge_pages(device, bytes)) {
      ignore(cudaHostUnregister(data));
      unmap_huge(data, bytes);
    } else {
      ignore(cudaFreeHost(data));
    }
  }

  void pin(std::uint32_t device, void* data, std::uint64_t bytes) override {
    const Current current(gpus_[device]);
    if (memory_of(data, bytes) == Memory::pageable) {
      take_callers_error();
      cudaError_t status = cudaHostRegister(data, bytes, register_flags);
      if (as_refusal(status) == cudaErrorMemoryAllocation) {
        // Pages that are mapped read-only must be registered as such, and only trying tells.
        ignore(status);
        status = cudaHostRegister(data, bytes, register_flags | cudaHostRegisterReadOnly);
      }
      if (status != cudaErrorHostMemoryAlreadyRegistered)
        return check(as_refusal(status), "pinning " + format_size(bytes));
      ignore(status);
    }
    throw InputError("part of the range is pinned already; pin each range once");
  }

  void unpin(std::uint32_t device, void* data) noexcept override {
    drain();
    const Current current(gpus_[device]);
    ignore(cudaHostUnregister(data));
  }

  Memory memory_of(const void* data, std::uint64_t bytes) override {
    if (bytes == 0) return Memory::pageable;
    const Current current(gpus_.front());
    // CUDA describes one address, but a copy must lie within one registration.
    const cudaPointerAttributes first = attributes_of(data);
    if (first.type == cudaMemoryTypeDevice) return Memory::device;
    if (first.type == cudaMemoryTypeManaged) return Memory::managed;
    if (first.type == cudaMemoryTypeUnregistered) {
      const auto last = attributes_of(static_cast<const std::byte*>(data) + bytes - 1).type;
      return last == cudaMemoryTypeUnregistered ? Memory::pageable : Memory::partly_pinned;
    }
    const void* const mapped = first.devicePointer != nullptr ? first.devicePointer : data;
    const auto [start, size] = allocation_of(mapped);
    return reinterpret_cast<std::uintptr_t>(mapped) + bytes <= start + size ? Memory::pinned
                                                                            : Memory::partly_pinned;
  }

  bool kernels_reach(const void* data) override {
    const Current current(gpus_.front());
    const cudaPointerAttributes attributes = attributes_of(data);
    return attributes.devicePointer == data && (attributes.type != cudaMemoryTypeDevice ||
                                                attributes.device == devices_.front().ordinal);
  }

  CudaStream create_stream(std::uint32_t device, Lane::Kind kind,
                           const std::string& name) override {
    if (kind == Lane::Kind::default_stream) return cudaStreamLegacy;
    const Current current(gpus_[device]);
    cudaStream_t stream = nullptr;
    const unsigned flags =
        kind == Lane::Kind::blocking_stream ? cudaStreamDefault : cudaStreamNonBlocking;
    check(cudaStreamCreateWithFlags(&stream, flags), "creating a stream");
    nvtxNameCudaStreamA(stream, name.c_str());
    return stream;
  }

  void destroy(StreamHandle stream) noexcept override {
    const Current current(gpus_[stream.device]);
    ignore(cudaStreamDestroy(stream.native));
  }

  Lane::Kind kind_of_borrowed(StreamHandle stream, const std::string& name) override {
    if (stream.native == nullptr || stream.native == cudaStreamLegacy)
      return Lane::Kind::default_stream;
    // Each thread's own stream takes turns with the legacy default stream, as a blocking one does.
    if (stream.native == cudaStreamPerThread) return Lane::Kind::blocking_stream;
    const Gpu& gpu = gpus_[stream.device];
    const Current current(gpu);
    check_owns(gpu, stream.native, name);
    unsigned flags = 0;
    check(cudaStreamGetFlags(stream.native, &flags), "cudaStreamGetFlags");
    return (flags & cudaStreamNonBlocking) != 0 ? Lane::Kind::non_blocking_stream
                                                : Lane::Kind::blocking_stream;
  }

  std::uint64_t id_of(StreamHandle stream) override {
    const Current current(gpus_[stream.device]);
    unsigned long long id = 0;
    check(cudaStreamGetId(stream.native, &id), "cudaStreamGetId");
    return id;
  }

  void* create_event(std::uint32_t device, bool timed) override {
    const Current current(gpus_[device]);
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, timed ? cudaEventDefault : cudaEventDisableTiming),
          "creating an event");
    return event;
  }

  void destroy(EventHandle event) noexcept override {
    const Current current(gpus_[event.device]);
    ignore(cudaEventDestroy(native(event)));
  }

  void copy(StreamHandle stream, const Copy& copy) override {
    const Current current(gpus_[stream.device]);
    const std::uint64_t to_pitch = copy.to_pitch != 0 ? copy.to_pitch : copy.bytes;
    const std::uint64_t from_pitch = copy.from_pitch != 0 ? copy.from_pitch : copy.bytes;
    const auto one_run = [&](std::uint64_t row, std::uint64_t bytes) {
      check(cudaMemcpyAsync(static_cast<std::byte*>(copy.to) + row * to_pitch,
                            static_cast<const std::byte*>(copy.from) + row * from_pitch, bytes,
                            cudaMemcpyDefault, stream.native),
            "cudaMemcpyAsync");
    };
    if (copy.rows == 1 || (to_pitch == copy.bytes && from_pitch == copy.bytes)) {
      one_run(0, copy.bytes * copy.rows);
    } else if (std::max(to_pitch, from_pitch) > gpus_[stream.device].most_pitch) {
      for (std::uint64_t row = 0; row < copy.rows; ++row) one_run(row, copy.bytes);
    } else {
      check(cudaMemcpy2DAsync(copy.to, to_pitch, copy.from, from_pitch, copy.bytes, copy.rows,
                              cudaMemcpyDefault, stream.native),
            "cudaMemcpy2DAsync");
    }
  }

  void copy_batch(StreamHandle stream, std::span<const Copy> copies) override {
#if CUDART_VERSION >= 13000
    const Current current(gpus_[stream.device]);
    std::vector<void*> to(copies.size());
    std::vector<const void*> from(copies.size());
    std::vector<std::size_t> bytes(copies.size());
    std::ranges::transform(copies, to.begin(), &Copy::to);
    std::ranges::transform(copies, from.begin(), &Copy::from);
    std::ranges::transform(copies, bytes.begin(), &Copy::bytes);
    cudaMemcpyAttributes attributes{};
    attributes.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
    std::size_t first = 0;
    check(cudaMemcpyBatchAsync(to.data(), from.data(), bytes.data(), copies.size(), &attributes,
                               &first, 1, stream.native),
          "cudaMemcpyBatchAsync");
#else
    for (const Copy& one : copies) copy(stream, one);
#endif
  }

  void launch(StreamHandle stream, const Kernel& kernel) override {
    const Current current(gpus_[stream.device]);
    take_callers_error();
    kernel.on_gpu(stream.native);
    check(cudaGetLastError(), "the launch");
  }

  void record(StreamHandle stream, EventHandle event) override {
    const Current current(gpus_[stream.device]);
    check(cudaEventRecord(native(event), stream.native), "cudaEventRecord");
  }

  void wait(StreamHandle stream, EventHandle event) override {
    const Current current(gpus_[stream.device]);
    check(cudaStreamWaitEvent(stream.native, native(event)), "cudaStreamWaitEvent");
  }

  std::unique_ptr<CudaGraph> make_cuda_graph(std::uint32_t device,
                                             const std::vector<CudaGraph::Node>& nodes) override {
    return make_graph_on(gpus_[device], nodes);
  }

  bool done(EventHandle event) override {
    const Current current(gpus_[event.device]);
    const cudaError_t status = cudaEventQuery(native(event));
    if (status == cudaErrorNotReady) return false;
    check(status, "work on the GPU");
    return true;
  }

  void synchronize(EventHandle event) override {
    const Current current(gpus_[event.device]);
    check(cudaEventSynchronize(native(event)), "work on the GPU");
  }

  void synchronize(StreamHandle stream) override {
    const Current current(gpus_[stream.device]);
    check(cudaStreamSynchronize(stream.native), "work on the GPU");
  }

  void synchronize(std::uint32_t device) override {
    const Current current(gpus_[device]);
    check(cudaDeviceSynchronize(), "work on the GPU");
  }

  double elapsed_ms(EventHandle start, EventHandle stop) override {
    const Current current(gpus_[start.device]);
    float ms = 0;
    check(cudaEventElapsedTime(&ms, native(start), native(stop)),
          "timing two events, which must be timed, recorded and done,");
    return ms;
  }

  void push_range(const std::string& name) noexcept override { nvtxRangePushA(name.c_str()); }
  void pop_range() noexcept override { nvtxRangePop(); }

 private:
  /// Registering huge pages is several times quicker than `cudaHostAlloc`.
  bool pins_huge_pages(std::uint32_t device, std::uint64_t bytes) const {
    return gpus_[device].registers && bytes >= huge_page;
  }

  /// Systems report a refusal to pin with several error codes. This turns each into "out of
  /// memory".
  static cudaError_t as_refusal(cudaError_t status) {
    const bool refused = status == cudaErrorOperatingSystem || status == cudaErrorNotSupported ||
                         status == cudaErrorInvalidValue;
    return refused ? cudaErrorMemoryAllocation : status;
  }

  void drain() noexcept {
    for (const Gpu& gpu : gpus_) {
      const Current current(gpu);
      ignore(cudaDeviceSynchronize());
    }
  }

  std::vector<Gpu> gpus_;
  std::vector<DeviceProperties> devices_;
};

}  // namespace

std::unique_ptr<BackendInterface> make_cuda_backend(const DeviceOptions& options) {
  return std::make_unique<CudaBackend>(options);
}

}  // namespace sluice::detail
