#include "measure/private_copies.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include <sluice/device/stream.hpp>
#include <sluice/error.hpp>
#include <sluice/graph/float16.hpp>
#include <sluice/graph/parallel.hpp>

#include "device/context.hpp"
#include "device/host_memory.hpp"
#include "graph/sources/float16_twin.hpp"
#include "graph/transfer/endpoint.hpp"
#include "measure/verify.hpp"

namespace sluice::detail {
namespace {

/// Linux grants more memory than it has, and kills the process that then touches it. A container
/// counts only memory that has been touched, so ask here for all that will be filled together.
void check_room_for_copies(const Device& device, const std::vector<std::uint64_t>& sizes) {
  const std::uint64_t all = usable_memory();
  const std::uint64_t taken =
      device.memory_use(Memory::pageable).bytes + device.memory_use(Memory::pinned).bytes;
  std::uint64_t bytes = 0;
  for (const std::uint64_t size : sizes) {
    bytes += size;
    if (taken + bytes <= all / 8 * 7) continue;
    throw OutOfMemory(fmt::format(
        "measuring needs private copies of at least {}, and this {} has {} of memory; measure a "
        "smaller job",
        format_size(taken + bytes), all < physical_memory() ? "container" : "machine",
        format_size(all)));
  }
  check_container_room("more private copies for measuring", bytes, "measure a smaller job");
}

void read_all(const Device& device, const Source& source, std::span<std::byte> into,
              const std::stop_token& stop) {
  const Endpoint from = open(source, kind_of(device.context().backend(), source));
  if (from.reader && !source.seekable && !into.empty()) return from.reader->read(0, into);
  parallel_ranges(into.size(), range_bytes, [&](std::uint64_t offset, std::uint64_t end) {
    if (stop.stop_requested()) throw Cancelled();
    if (from.reader) return from.reader->read(offset, into.subspan(offset, end - offset));
    std::memcpy(into.data() + offset, from.memory + offset, end - offset);
  });
}

}  // namespace

Inputs::Inputs(const Device& device, const std::vector<Source>& from, Memory memory,
               const std::stop_token& stop) {
  std::vector<std::uint64_t> sizes(from.size());
  std::ranges::transform(from, sizes.begin(), [](const Source& source) {
    return source.bytes + (stored_float16(source) ? source.bytes / 2 : 0);
  });
  check_room_for_copies(device, sizes);
  for (const Source& source : from) {
    const auto copy_of = [&](const Source& original) {
      const std::string name = fmt::format("input {}", sources_.size());
      const auto& buffer =
          buffers_.emplace_back(device, original.bytes, BufferOptions{memory, name});
      read_all(device, original, buffer.span(), stop);
      return read_memory(buffer, name);
    };
    // A reference reads the floats, while the job uploads them in 16 bits.
    Source copy = copy_of(source);
    if (const auto stored = stored_float16(source))
      copy = with_float16_twin(std::move(copy), copy_of(*stored));
    sources_.push_back(std::move(copy));
  }
}

Outputs::Outputs(const Device& device, const Replay& replay, Memory memory)
    : device_(device), outputs_(replay.outputs.size()) {
  std::vector<std::uint64_t> sizes(outputs_.size());
  std::ranges::transform(replay.program.outputs, sizes.begin(), &Array::bytes);
  check_room_for_copies(device, sizes);
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    const Array& array = replay.program.outputs[i];
    const std::string name = fmt::format("output {}", i);
    const bool on_device = replay.outputs[i].on_device;
    Output& output = outputs_[i];
    output.host = {device, array.bytes(), {memory, name}};
    if (on_device) output.device = {device, array.bytes(), {.name = name}};
    output.ragged = array.ragged;
    sinks_.push_back(write_memory(on_device ? output.device : output.host, name));
    if (array.ragged) sinks_.back().written = [&output](auto bytes) { output.bytes = bytes; };
  }
  poison(expected_poison);
}

void Outputs::poison(std::byte value) {
  for (Output& output : outputs_) {
    fill(output.host.span(), value);
    if (output.device.size() != 0) copy(output.device.span(), output.host.span());
    output.bytes = output.ragged ? 0 : output.host.size();
  }
}

std::span<const std::byte> Outputs::written(std::size_t index) {
  const Output& output = outputs_[index];
  if (output.device.size() != 0) copy(output.host.span(), output.device.span());
  return output.host.span(0, output.bytes);
}

void Outputs::assign(Outputs& other) {
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    Output& output = outputs_[i];
    const auto values = other.written(i);
    output.device = {};
    output.bytes = values.size();
    read_all(device_, read_memory(values), output.host.span(0, output.bytes), {});
  }
}

void Outputs::copy(std::span<std::byte> to, std::span<const std::byte> from) const {
  const Stream stream(device_);
  stream.copy(to, from);
  stream.synchronize();
}

}  // namespace sluice::detail
