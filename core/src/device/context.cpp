#include "device/context.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <sluice/error.hpp>

namespace sluice::detail {

void* Context::allocate(std::uint32_t device, std::uint64_t bytes, Memory memory,
                        const std::string& name, std::source_location where) {
  if (memory == Memory::partly_pinned) {
    throw InputError(
        fmt::format("\"{}\" cannot be allocated partly pinned; ask for device, pinned, managed or "
                    "pageable memory",
                    name));
  }
  if (memory == Memory::managed && bytes > backend_->free_memory(device)) {
    throw OutOfMemory(fmt::format(
        "\"{}\" needs {} of managed memory, but the device has {} free and more could hang it; use "
        "pinned or ordinary memory",
        name, format_size(bytes), format_size(backend_->free_memory(device))));
  }
  TracedBuffer buffer{.name = name, .memory = memory, .bytes = bytes};
  void* data = nullptr;
  call_on_host(
      *this,
      [&](Recorder& recorder) {
        recorder.label(buffer);
        return Operation{.kind = Operation::Kind::allocate,
                         .device = device,
                         .name = name,
                         .bytes = bytes,
                         .memory = memory,
                         .where = where};
      },
      [&] {
        data = backend_->allocate(device, memory, bytes);
        buffer.address = reinterpret_cast<std::uintptr_t>(data);
      });

  const std::lock_guard lock(mutex_);
  allocations_[data] = buffer;
  MemoryUse& use = use_[memory];
  ++use.allocations;
  use.bytes += bytes;
  use.peak_bytes = std::max(use.peak_bytes, use.bytes);
  return data;
}

void Context::release(std::uint32_t device, void* data, std::source_location where) noexcept {
  std::unique_lock lock(mutex_);
  const TracedBuffer buffer = std::move(allocations_.extract(data).mapped());
  use_[buffer.memory].bytes -= buffer.bytes;
  lock.unlock();
  call_on_host(
      *this,
      [&](Recorder& recorder) {
        recorder.unlabel(buffer);
        return Operation{.kind = Operation::Kind::release,
                         .device = device,
                         .name = buffer.name,
                         .bytes = buffer.bytes,
                         .memory = buffer.memory,
                         .where = where};
      },
      [&] { backend_->release(device, buffer.memory, data, buffer.bytes); });
}

MemoryUse Context::use(Memory memory) const {
  const std::lock_guard lock(mutex_);
  const auto found = use_.find(memory);
  return found != use_.end() ? found->second : MemoryUse{};
}

void Context::start_recording(RecordingOptions options) {
  const std::lock_guard lock(mutex_);
  if (recorder_)
    throw InputError("the device is being recorded already; finish that Recording first");
  recorder_ = std::make_unique<Recorder>(*backend_, std::move(options));
  ++recordings_;
  for (const auto& [data, buffer] : allocations_) recorder_->label(buffer);
}

}  // namespace sluice::detail
