#include "support/wrapped_backend.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <atomic>

#include <sluice/error.hpp>

#include "device/context.hpp"

namespace sluice::test {
namespace {

using detail::EventHandle;
using detail::StreamHandle;

class WrappedBackend final : public detail::BackendInterface {
 public:
  WrappedBackend(const DeviceOptions& options, std::function<bool(const Call&)> before,
                 std::uint64_t capacity)
      : real_(options),
        inner_(real_.context().backend()),
        before_(std::move(before)),
        room_(capacity) {}

  ~WrappedBackend() override { CHECK_MESSAGE(handles_ == 0, "streams or events have leaked"); }

  Backend kind() const override { return inner_.kind(); }
  const std::vector<DeviceProperties>& devices() const override { return inner_.devices(); }
  std::uint64_t free_memory(std::uint32_t device) override {
    return std::min(room_.load(), inner_.free_memory(device));
  }
  Memory memory_of(const void* data, std::uint64_t bytes) override {
    return inner_.memory_of(data, bytes);
  }
  bool kernels_reach(const void* data) override { return inner_.kernels_reach(data); }
  Lane::Kind kind_of_borrowed(StreamHandle stream, const std::string& name) override {
    return inner_.kind_of_borrowed(stream, name);
  }
  std::uint64_t id_of(StreamHandle stream) override { return inner_.id_of(stream); }
  double elapsed_ms(EventHandle start, EventHandle stop) override {
    return inner_.elapsed_ms(start, stop);
  }

  void release(std::uint32_t device, Memory memory, void* data,
               std::uint64_t bytes) noexcept override {
    inner_.release(device, memory, data, bytes);
    if (memory == Memory::device) room_ += bytes;
  }
  void unpin(std::uint32_t device, void* data) noexcept override { inner_.unpin(device, data); }
  void destroy(StreamHandle stream) noexcept override {
    inner_.destroy(stream);
    --handles_;
  }
  void destroy(EventHandle event) noexcept override {
    inner_.destroy(event);
    --handles_;
  }

  void* allocate(std::uint32_t device, Memory memory, std::uint64_t bytes) override {
    before_({"allocate", memory, bytes});
    if (memory == Memory::device && bytes > room_) throw OutOfMemory("the wrapped device is full");
    void* const data = inner_.allocate(device, memory, bytes);
    if (memory == Memory::device) room_ -= bytes;
    return data;
  }
  void pin(std::uint32_t device, void* data, std::uint64_t bytes) override {
    before_({"pin", Memory::pinned, bytes});
    inner_.pin(device, data, bytes);
  }
  CudaStream create_stream(std::uint32_t device, Lane::Kind kind,
                           const std::string& name) override {
    before_({"create stream"});
    if (kind != Lane::Kind::default_stream) ++handles_;
    return inner_.create_stream(device, kind, name);
  }
  void* create_event(std::uint32_t device, bool timed) override {
    before_({"create event"});
    ++handles_;
    return inner_.create_event(device, timed);
  }

  void copy(StreamHandle stream, const Copy& copy) override {
    if (before_({"copy"})) inner_.copy(stream, copy);
  }
  void copy_batch(StreamHandle stream, std::span<const Copy> copies) override {
    if (before_({"copy batch"})) inner_.copy_batch(stream, copies);
  }
  void launch(StreamHandle stream, const Kernel& kernel) override {
    if (before_({"launch"})) inner_.launch(stream, kernel);
  }
  void record(StreamHandle stream, EventHandle event) override {
    if (before_({"record"})) inner_.record(stream, event);
  }
  void wait(StreamHandle stream, EventHandle event) override {
    if (before_({"wait"})) inner_.wait(stream, event);
  }

  std::unique_ptr<detail::CudaGraph> make_cuda_graph(
      std::uint32_t device, const std::vector<detail::CudaGraph::Node>& nodes) override {
    before_({"make graph"});
    return inner_.make_cuda_graph(device, nodes);
  }

  bool done(EventHandle event) override {
    before_({"done"});
    return inner_.done(event);
  }
  void synchronize(EventHandle event) override { synchronize_one(event); }
  void synchronize(StreamHandle stream) override { synchronize_one(stream); }
  void synchronize(std::uint32_t device) override { synchronize_one(device); }

 private:
  /// As with CUDA, a synchronisation reports its error only once nothing is running any more.
  template <class What>
  void synchronize_one(What what) {
    inner_.synchronize(what);
    before_({"synchronize"});
  }

  Device real_;
  BackendInterface& inner_;
  std::function<bool(const Call&)> before_;
  std::atomic<std::uint64_t> room_;
  std::atomic<int> handles_ = 0;
};

}  // namespace

std::vector<Device> open_wrapped(const DeviceOptions& options,
                                 std::function<bool(const Call&)> before, std::uint64_t capacity) {
  const auto context = std::make_shared<detail::Context>(
      std::make_unique<WrappedBackend>(options, std::move(before), capacity));
  std::vector<Device> devices;
  while (devices.size() < context->backend().devices().size()) {
    devices.emplace_back(context, static_cast<std::uint32_t>(devices.size()));
  }
  return devices;
}

}  // namespace sluice::test
