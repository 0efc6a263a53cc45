// Copies and memsets, which differ most in when they return.

#include <cstring>

#include "stand_in/capture.hpp"
#include "stand_in/machine.hpp"
#include "support/model.hpp"

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's.
inline namespace cuda_stand_in {

using namespace course::stand_in;

namespace {

/// What kind of memory one side of a copy is.
sluice::Memory side_of_copy(Machine& machine, const void* data, std::size_t bytes,
                            bool said_to_be_device) {
  require(data != nullptr, cudaErrorInvalidValue, "a pointer is null");
  const Allocation* const allocation = machine.allocation_at(data);
  if (allocation == nullptr) {
    require(!said_to_be_device, cudaErrorInvalidValue,
            "a pointer that should be to device memory is not; is the direction right, and the "
            "memory not freed?");
    require(machine.device().memory_of(data, bytes) == sluice::Memory::pageable,
            cudaErrorInvalidValue, "the memory has been freed, or is only partly pinned");
    return sluice::Memory::pageable;
  }
  require(machine.allocation_at(static_cast<const std::byte*>(data) + bytes - 1) == allocation,
          cudaErrorInvalidValue, "the range passes the end of its allocation");
  return allocation->memory;
}

void copy(Machine& machine, const sluice::Copy& what, cudaMemcpyKind kind, cudaStream_t handle,
          bool synchronous) {
  using enum sluice::Memory;
  require(kind >= 0 && kind <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection,
          "there is no such direction");
  StreamState& stream = machine.stream(handle);
  if (what.bytes == 0) return;
  // Apart from this check, CUDA goes by the pointers and not by the direction that it is told.
  const auto sides = [&machine, what, kind] {
    const bool within = kind == cudaMemcpyDeviceToDevice;
    return std::pair(
        side_of_copy(machine, what.to, what.bytes, within || kind == cudaMemcpyHostToDevice),
        side_of_copy(machine, what.from, what.bytes, within || kind == cudaMemcpyDeviceToHost));
  };
  const auto [to, from] = sides();
  refuse_implicit_wait(machine, stream);
  const int direction = (from == device ? 2 : 0) + (to == device ? 1 : 0);
  if (kind != cudaMemcpyDefault && kind != direction)
    machine.complain(
        "names a direction that its pointers do not have, which CUDA leaves undefined");

  if (to != device && from != device && !stream.capture) {
    wait_for(machine, stream);
    machine.spend(course::host_code_name, course::host_copy_ms(static_cast<double>(what.bytes)),
                  {{what.from, what.bytes, false}, {what.to, what.bytes, true}});
    std::memmove(what.to, what.from, what.bytes);
    return;
  }
  // From pageable memory, cudaMemcpy waits for earlier work, and then only until the data is
  // staged.
  if (synchronous && from == pageable) wait_for(machine, stream);
  machine.enqueue(stream, {[what, sides](const sluice::Stream& on) {
                    sides();  // A graph may outlive its memory.
                    on.copy(what);
                  }});
  if (synchronous && from != pageable && from != to) wait_for(machine, stream);
}

void set_bytes(Machine& machine, std::span<std::byte> all, int byte, cudaStream_t handle,
               bool synchronous) {
  StreamState& stream = machine.stream(handle);
  if (all.empty()) return;
  const auto side = [&machine, all] { return side_of_copy(machine, all.data(), all.size(), true); };
  const sluice::Memory memory = side();
  const sluice::Kernel fill{.name = synchronous ? "cudaMemset" : "cudaMemsetAsync",
                            .on_cpu = [=] { std::memset(all.data(), byte, all.size()); },
                            .accesses = {sluice::writes(all)}};
  const Allocation& allocation = *machine.allocation_at(all.data());
  require(memory != sluice::Memory::device || allocation.device == stream.stream.device().index(),
          cudaErrorInvalidValue, "the memory and the stream belong to different GPUs");
  machine.enqueue(stream, {[fill, side](const sluice::Stream& on) {
                             side();
                             on.launch(fill);
                           },
                           [bytes = all.size()](sluice::Operation& operation) {
                             operation.kind = sluice::Operation::Kind::device_copy;
                             operation.bytes = bytes / 2;  // It writes, and reads nothing.
                           }});
  // Despite its name, cudaMemset does not wait where the memory is the device's.
  if (synchronous && memory != sluice::Memory::device) wait_for(machine, stream);
}

}  // namespace

cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  return call(__func__,
              [&](Machine& machine) { copy(machine, {to, from, bytes}, kind, nullptr, true); });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return call(__func__,
              [&](Machine& machine) { copy(machine, {to, from, bytes}, kind, stream, false); });
}

cudaError_t cudaMemset(void* data, int byte, std::size_t bytes) {
  return call(__func__, [&](Machine& machine) {
    set_bytes(machine, {static_cast<std::byte*>(data), bytes}, byte, nullptr, true);
  });
}

cudaError_t cudaMemsetAsync(void* data, int byte, std::size_t bytes, cudaStream_t stream) {
  return call(__func__, [&](Machine& machine) {
    set_bytes(machine, {static_cast<std::byte*>(data), bytes}, byte, stream, false);
  });
}

}  // namespace cuda_stand_in
// NOLINTEND(readability-identifier-naming)
