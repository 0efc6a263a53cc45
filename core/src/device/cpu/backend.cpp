#include "device/backend.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <map>
#include <mutex>
#include <new>

#include <sluice/device/stoppable.hpp>
#include <sluice/error.hpp>

#include "device/cpu/graph.hpp"
#include "device/cpu/queues.hpp"
#include "device/host_memory.hpp"
#include "device/stop_scope.hpp"

namespace sluice::detail {
namespace {

constexpr std::align_val_t alignment{256};

/// The memory that is not pageable. As with CUDA, it is known to the whole process.
class Ranges {
 public:
  struct Range {
    std::uint64_t bytes = 0;
    Memory memory = Memory::pageable;
    std::uint32_t device = 0;
    BackendInterface* backend = nullptr;
  };

  static Ranges& instance() {
    // Never destroyed, since a Buffer in a static may be freed at exit.
    static auto* const ranges = new Ranges;
    return *ranges;
  }

  void add(const void* data, Range range) {
    const std::lock_guard lock(mutex_);
    ranges_[reinterpret_cast<std::uintptr_t>(data)] = range;
  }

  void remove(const void* data) {
    const std::lock_guard lock(mutex_);
    ranges_.erase(reinterpret_cast<std::uintptr_t>(data));
  }

  Range find(const void* data, std::uint64_t bytes) {
    const auto first = reinterpret_cast<std::uintptr_t>(data);
    // A range that would pass the last address ends there.
    bytes = std::min(bytes, std::numeric_limits<std::uintptr_t>::max() - first);
    const std::lock_guard lock(mutex_);
    const auto next = ranges_.lower_bound(first + bytes);
    if (bytes == 0 || next == ranges_.begin()) return {};
    const auto& [start, range] = *std::prev(next);
    if (start + range.bytes <= first) return {};
    if (start <= first && first + bytes <= start + range.bytes) return range;
    return {.memory = Memory::partly_pinned};
  }

 private:
  std::mutex mutex_;
  std::map<std::uintptr_t, Range> ranges_;
};

class CpuBackend final : public BackendInterface {
 public:
  explicit CpuBackend(const DeviceOptions& options)
      : seed_(options.shuffle), queues_(options.shuffle) {
    const auto ordinals = options.devices.empty() ? std::vector{0} : options.devices;
    const auto host_memory = usable_memory();
    for (const int ordinal : ordinals) {
      if (ordinal < 0)
        throw InputError(fmt::format("there is no device {}; they count from 0", ordinal));
      devices_.push_back({.name = "cpu",
                          .ordinal = ordinal,
                          .copy_engines = 2,
                          .memory = host_memory / 4 / ordinals.size()});
    }
    used_.resize(devices_.size());
  }

  Backend kind() const override { return Backend::cpu; }
  const std::vector<DeviceProperties>& devices() const override { return devices_; }

  std::uint64_t free_memory(std::uint32_t device) override {
    const std::lock_guard lock(mutex_);
    return devices_[device].memory - used_[device];
  }

  void* allocate(std::uint32_t device, Memory memory, std::uint64_t bytes) override {
    const std::lock_guard lock(mutex_);
    const bool on_device = memory == Memory::device;
    const bool fits = !on_device || bytes <= free_memory(device);
    // Reading the container's files takes longer than a small allocation does.
    if (fits && bytes >= 16_MiB)
      check_container_room("a buffer of the cpu backend", bytes, "use less data");
    void* const data = fits ? ::operator new(bytes, alignment, std::nothrow) : nullptr;
    if (data == nullptr) {
      throw OutOfMemory(fmt::format("the cpu backend cannot allocate {}; set a smaller budget",
                                    format_size(bytes)));
    }
    // A read that comes too early must not find zeros, which are often the right answer.
    std::memset(data, 0xCD, bytes);
    if (on_device) used_[device] += bytes;
    if (memory != Memory::pageable) Ranges::instance().add(data, {bytes, memory, device, this});
    return data;
  }

  void release(std::uint32_t device, Memory memory, void* data,
               std::uint64_t bytes) noexcept override {
    const std::lock_guard lock(mutex_);
    unpin(device, data);
    if (memory == Memory::device) used_[device] -= bytes;
    ::operator delete(data, alignment);
  }

  void pin(std::uint32_t device, void* data, std::uint64_t bytes) override {
    if (memory_of(data, bytes) != Memory::pageable) {
      throw InputError("part of the range is pinned already; pin each range once");
    }
    Ranges::instance().add(data, {bytes, Memory::pinned, device, this});
  }

  void unpin(std::uint32_t /*device*/, void* data) noexcept override {
    for (std::uint32_t i = 0; i < devices_.size(); ++i) persist([&] { queues_.drain(i); });
    Ranges::instance().remove(data);
  }

  Memory memory_of(const void* data, std::uint64_t bytes) override {
    return Ranges::instance().find(data, bytes).memory;
  }

  bool kernels_reach(const void* data) override {
    const auto range = Ranges::instance().find(data, 1);
    return range.memory != Memory::device || range.device == 0;
  }

  CudaStream create_stream(std::uint32_t device, Lane::Kind kind, const std::string&) override {
    const std::lock_guard lock(mutex_);
    return reinterpret_cast<CudaStream>(queues_.create(device, kind));
  }

  void destroy(StreamHandle stream) noexcept override {
    persist([&] { queues_.destroy(queue(stream)); });
  }

  Lane::Kind kind_of_borrowed(StreamHandle, const std::string& name) override {
    throw InputError(
        fmt::format("stream \"{}\" cannot be borrowed, since the cpu backend has no CUDA streams; "
                    "open the Device on the cuda backend, or make a Stream of Sluice's own",
                    name));
  }

  // Nothing is borrowed here, so a handle stands for one stream until Sluice destroys it.
  std::uint64_t id_of(StreamHandle) override { return 0; }

  void* create_event(std::uint32_t, bool) override { return new Queues::Point; }

  void destroy(EventHandle event) noexcept override { delete &point(event); }

  void copy(StreamHandle stream, const Copy& copy) override {
    const Memory from = memory_of(copy.from, extent(copy, copy.from_pitch));
    const Memory to = memory_of(copy.to, extent(copy, copy.to_pitch));
    if (from == Memory::partly_pinned || to == Memory::partly_pinned) {
      throw DeviceError(
          "a copy passes the end of a buffer or of a pinned range; copy each part apart");
    }
    const std::lock_guard lock(mutex_);
    const auto end = queues_.push(
        queue(stream),
        [copy] {
          for (std::uint64_t row = 0; row < copy.rows; ++row) {
            const auto start = [&](std::uint64_t pitch) {
              return row * (pitch != 0 ? pitch : copy.bytes);
            };
            std::memmove(static_cast<std::byte*>(copy.to) + start(copy.to_pitch),
                         static_cast<const std::byte*>(copy.from) + start(copy.from_pitch),
                         copy.bytes);
          }
        },
        {});
    if (from == Memory::pageable || to == Memory::pageable) queues_.run_until(end);
  }

  void copy_batch(StreamHandle stream, std::span<const Copy> copies) override {
    // Last to first, so that a batch which relies on an order gives a wrong result.
    for (std::size_t i = copies.size(); i-- > 0;) copy(stream, copies[i]);
  }

  void launch(StreamHandle stream, const Kernel& kernel) override {
    for (const Access& access : kernel.accesses) {
      const auto range = Ranges::instance().find(access.data, access.bytes);
      if (range.memory == Memory::device) check_device(stream, range.device, "a buffer");
    }
    // The body runs later, inside whichever call happens to drive the backend. It must see the stop
    // token of the run that launched it, and not that of the caller.
    auto work = [body = kernel.on_cpu, stop = thread_stop_token()] {
      const StopScope scope(stop);
      if (body) body();
    };
    const std::lock_guard lock(mutex_);
    queues_.push(queue(stream), std::move(work), {});
  }

  void record(StreamHandle stream, EventHandle event) override {
    check_device(stream, event.device, "an event");
    const std::lock_guard lock(mutex_);
    point(event) = queues_.push(queue(stream), {}, {});
  }

  void wait(StreamHandle stream, EventHandle event) override {
    const std::lock_guard lock(mutex_);
    queues_.push(queue(stream), {}, point(event));
  }

  std::unique_ptr<CudaGraph> make_cuda_graph(std::uint32_t,
                                             const std::vector<CudaGraph::Node>& nodes) override {
    return std::make_unique<CpuGraph>(*this, nodes, seed_);
  }

  bool done(EventHandle event) override {
    const std::lock_guard lock(mutex_);
    return queues_.poll(point(event));
  }

  void synchronize(EventHandle event) override {
    const std::lock_guard lock(mutex_);
    queues_.run_until(point(event));
  }

  void synchronize(StreamHandle stream) override {
    const std::lock_guard lock(mutex_);
    queues_.drain(queue(stream));
  }

  void synchronize(std::uint32_t device) override {
    const std::lock_guard lock(mutex_);
    queues_.drain(device);
  }

  double elapsed_ms(EventHandle, EventHandle) override {
    throw InputError("the cpu backend measures no times; make a Recording and simulate it");
  }

 private:
  static Queues::Queue* queue(StreamHandle stream) {
    return reinterpret_cast<Queues::Queue*>(stream.native);
  }
  static Queues::Point& point(EventHandle event) {
    return *static_cast<Queues::Point*>(event.native);
  }

  static void check_device(StreamHandle stream, std::uint32_t device, std::string_view what) {
    if (device != stream.device) {
      throw DeviceError(
          fmt::format("{} of device {} was used on a stream of device {}; make both on one device",
                      what, device, stream.device));
    }
  }

  /// Repeats `drain` until no kernel throws from it: a destructor has nobody to tell.
  template <class Drain>
  void persist(Drain drain) noexcept {
    const std::lock_guard lock(mutex_);
    for (bool drained = false; !drained;) {
      try {
        drain();
        drained = true;
      } catch (...) {
        drained = false;
      }
    }
  }

  /// Recursive, since a kernel's captures may hold a buffer that is freed with them.
  std::recursive_mutex mutex_;
  const std::optional<std::uint64_t> seed_;
  Queues queues_;
  std::vector<DeviceProperties> devices_;
  std::vector<std::uint64_t> used_;
};

}  // namespace

std::unique_ptr<BackendInterface> make_cpu_backend(const DeviceOptions& options) {
  return std::make_unique<CpuBackend>(options);
}

BackendInterface* cpu_backend_holding(const void* data) {
  const auto range = Ranges::instance().find(data, 1);
  return range.memory == Memory::device ? range.backend : nullptr;
}

}  // namespace sluice::detail
