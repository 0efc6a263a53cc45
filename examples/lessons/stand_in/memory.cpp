// Allocating, pinning and freeing.

#include <cstring>

#include "stand_in/capture.hpp"
#include "stand_in/machine.hpp"

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's.
inline namespace cuda_stand_in {

using namespace course::stand_in;

namespace {

using sluice::Memory;

void* allocate(Machine& machine, const sluice::Device& device, Memory memory, std::size_t bytes,
               const std::string& api) {
  if (bytes == 0) return nullptr;
  require(bytes <= device.properties().memory, cudaErrorMemoryAllocation,
          "there is not that much memory");
  sluice::Buffer<std::byte> buffer(device, bytes, {memory, api + " at " + machine.mark()});
  std::byte* const data = buffer.data();
  machine.allocations[data] = {bytes, memory, device.index(), std::move(buffer)};
  return data;
}

/// The allocation that begins at `data`, and that the call may free.
Allocation& to_be_freed(Machine& machine, void* data, Memory memory) {
  Allocation* const allocation = machine.allocation_at(data);
  require(allocation != nullptr && allocation->buffer.data() == data, cudaErrorInvalidValue,
          "the pointer is not the start of an allocation, or has been freed already");
  require(allocation->memory == memory, cudaErrorInvalidValue,
          "cudaFreeHost frees pinned memory, and cudaFree frees device memory");
  return *allocation;
}

void free_after_waiting(Machine& machine, void* data, Memory memory) {
  if (data == nullptr) return;
  refuse_during_capture(machine);
  to_be_freed(machine, data, memory);
  machine.allocations.erase(static_cast<std::byte*>(data));
  machine.report_fault();
}

cudaError_t allocate_pinned(const char* api, void** data, std::size_t bytes, unsigned flags) {
  return call(api, [&](Machine& machine) {
    require(flags < 8, cudaErrorInvalidValue, "there is no such flag");
    refuse_during_capture(machine);
    result_in(data) = allocate(machine, machine.device(), Memory::pinned, bytes, api);
  });
}

/// Memory from the pool begins and ends at a point in a stream. That point counts as writing all of
/// it, so any use that is not between the two points races with one of them.
void mark_in_stream(Machine& machine, StreamState& stream, const char* api,
                    std::span<std::byte> all) {
  const sluice::Kernel spoil{.name = api,
                             .on_cpu = [all] { std::memset(all.data(), 0xCD, all.size()); },
                             .accesses = {sluice::writes(all)}};
  machine.enqueue(stream, {[spoil](const sluice::Stream& on) { on.launch(spoil); },
                           [](sluice::Operation& operation) {
                             operation.kind = sluice::Operation::Kind::record;
                             operation.cost = {};
                           }});
}

/// A pin in place is no operation of Sluice's, so this makes one that looks like an allocation.
void record_pinning(Machine& machine, sluice::Operation::Kind kind, std::size_t bytes) {
  machine.describe([=](sluice::Operation& operation) {
    operation.kind = kind;
    operation.bytes = bytes;
  });
  sluice::host_access(machine.device(), {}, {});
}

}  // namespace

cudaError_t cudaMalloc(void** data, std::size_t bytes) {
  return call(__func__, [&](Machine& machine) {
    refuse_during_capture(machine);
    void*& result = result_in(data);
    result = allocate(machine, machine.device(), Memory::device, bytes, "cudaMalloc");
  });
}

cudaError_t cudaMallocHost(void** data, std::size_t bytes, unsigned flags) {
  return allocate_pinned(__func__, data, bytes, flags);
}

cudaError_t cudaHostAlloc(void** data, std::size_t bytes, unsigned flags) {
  return allocate_pinned(__func__, data, bytes, flags);
}

cudaError_t cudaFree(void* data) {
  return call(__func__,
              [&](Machine& machine) { free_after_waiting(machine, data, Memory::device); });
}

cudaError_t cudaFreeHost(void* data) {
  return call(__func__,
              [&](Machine& machine) { free_after_waiting(machine, data, Memory::pinned); });
}

cudaError_t cudaMallocAsync(void** data, std::size_t bytes, cudaStream_t stream) {
  return call(__func__, [&](Machine& machine) {
    StreamState& own = machine.stream(stream);
    if (!own.capture) refuse_during_capture(machine);
    result_in(data) = nullptr;
    if (bytes == 0) return;
    for (auto& [start, block] : machine.allocations) {
      if (!block.freed_on || block.freed_on->first != &own ||
          block.freed_on->second != own.capture || block.buffer.size() < bytes)
        continue;
      block.freed_on.reset();
      block.bytes = own.capture ? block.buffer.size() : bytes;
      *data = block.buffer.data();
      break;
    }
    if (*data == nullptr) {
      // The pool is taken to have grown already.
      machine.describe([](sluice::Operation& operation) { operation.call_ms = 0; });
      *data = allocate(machine, own.stream.device(), Memory::device, bytes, "cudaMallocAsync");
      machine.allocation_at(*data)->of_graph = own.capture != nullptr;
    }
    mark_in_stream(machine, own, "cudaMallocAsync", {static_cast<std::byte*>(*data), bytes});
  });
}

cudaError_t cudaFreeAsync(void* data, cudaStream_t stream) {
  return call(__func__, [&](Machine& machine) {
    if (data == nullptr) return;
    StreamState& own = machine.stream(stream);
    Allocation& block = to_be_freed(machine, data, Memory::device);
    require(!own.capture || block.of_graph, cudaErrorInvalidValue,
            "a graph may free only what cudaMallocAsync gave while it was being captured");
    require(block.device == own.stream.device().index(), cudaErrorInvalidValue,
            "the memory and the stream belong to different GPUs");
    mark_in_stream(machine, own, "cudaFreeAsync", block.buffer.span().first(block.bytes));
    block.freed_on.emplace(&own, own.capture);
  });
}

cudaError_t cudaHostRegister(void* data, std::size_t bytes, unsigned flags) {
  return call(__func__, [&](Machine& machine) {
    require(data != nullptr && bytes > 0 && flags < 16, cudaErrorInvalidValue,
            "the range is empty, or a flag is unknown");
    refuse_during_capture(machine);
    const Allocation* const known = machine.allocation_at(data);
    require(known == nullptr || known->registration, cudaErrorInvalidValue,
            "the memory is CUDA's own");
    require(machine.device().memory_of(data, bytes) == Memory::pageable,
            cudaErrorHostMemoryAlreadyRegistered, "part of the range is pinned already");
    const std::span range(static_cast<std::byte*>(data), bytes);
    machine.allocations[range.data()] = {
        .bytes = bytes,
        .memory = Memory::pinned,
        .registration = sluice::ScopedPin(machine.device(), range)};
    record_pinning(machine, sluice::Operation::Kind::allocate, bytes);
  });
}

cudaError_t cudaHostUnregister(void* data) {
  return call(__func__, [&](Machine& machine) {
    refuse_during_capture(machine);
    const auto found = machine.allocations.find(static_cast<std::byte*>(data));
    require(found != machine.allocations.end() && found->second.registration,
            cudaErrorHostMemoryNotRegistered, "cudaHostRegister was not given this pointer");
    record_pinning(machine, sluice::Operation::Kind::release, found->second.bytes);
    machine.allocations.erase(found);
  });
}

}  // namespace cuda_stand_in
// NOLINTEND(readability-identifier-naming)
