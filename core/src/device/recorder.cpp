#include "device/recorder.hpp"

#include <algorithm>
#include <limits>

namespace sluice::detail {

Recorder::Recorder(BackendInterface& backend, RecordingOptions options)
    : backend_(backend),
      most_operations_(std::min<std::uint64_t>(options.most_operations,
                                               std::numeric_limits<OperationId>::max())),
      amend_(std::move(options.amend)),
      measures_(backend.kind() == Backend::cuda),
      start_(std::chrono::steady_clock::now()),
      timer_(backend, trace_.operations) {
  trace_.device = backend.devices().front().name;
  trace_.times = measures_ ? Trace::Times::measured : Trace::Times::none;
}

double Recorder::now() const {
  if (!measures_) return 0;
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start_)
      .count();
}

std::uint32_t Recorder::lane(const void* key, const Lane& lane) {
  return find_or_add_lane(key, lane.name, lane);
}

std::uint32_t Recorder::lane(const Stream& stream) {
  const Lane own{stream.kind(), stream.name(), stream.device().index()};
  // All handles to a device's default stream are one lane.
  if (own.kind == Lane::Kind::default_stream) return lane(nullptr, own);
  return find_or_add_lane(stream.handle(), std::to_string(backend_.id_of(handle_of(stream))), own);
}

std::uint32_t Recorder::find_or_add_lane(const void* key, const std::string& tag,
                                         const Lane& lane) {
  const std::lock_guard lock(mutex_);
  const auto [found, added] =
      lanes_[key].try_emplace({lane.device, lane.kind, tag}, trace_.lanes.size());
  if (added) trace_.lanes.push_back(lane);
  return found->second;
}

void Recorder::end_lanes(const void* key) noexcept {
  const std::lock_guard lock(mutex_);
  lanes_.erase(key);
}

std::vector<OperationId> Recorder::last_on(std::uint32_t lane) const {
  const std::lock_guard lock(mutex_);
  if (!last_.contains(lane)) return {};
  return {last_.at(lane)};
}

void Recorder::erase_labels(const TracedBuffer& buffer) {
  auto next = labels_.lower_bound(buffer.address + buffer.bytes);
  while (next != labels_.begin()) {
    const TracedBuffer& before = std::prev(next)->second.buffer;
    if (before.address + before.bytes <= buffer.address) break;
    labels_.erase(std::prev(next));
  }
}

void Recorder::label(const TracedBuffer& buffer) {
  if (buffer.bytes == 0) return;
  const std::lock_guard lock(mutex_);
  erase_labels(buffer);
  labels_[buffer.address] = {buffer, {}};
}

void Recorder::unlabel(const TracedBuffer& buffer) noexcept {
  const std::lock_guard lock(mutex_);
  erase_labels(buffer);
}

void Recorder::set_workers(std::uint32_t workers) {
  const std::lock_guard lock(mutex_);
  trace_.workers = workers;
}

std::optional<std::uint32_t> Recorder::buffer_of(std::uint64_t address) {
  const auto next = labels_.upper_bound(address);
  if (next == labels_.begin()) return {};
  Label& label = std::prev(next)->second;
  if (address - label.buffer.address >= label.buffer.bytes) return {};
  if (!label.index) {
    label.index = trace_.buffers.size();
    trace_.buffers.push_back(label.buffer);
  }
  return label.index;
}

Recorder::Id Recorder::add(Operation operation, std::span<const Access> accesses) {
  if (amend_) amend_(operation);
  const std::lock_guard lock(mutex_);
  if (trace_.operations.size() >= most_operations_) {
    ++trace_.dropped;
    return {};
  }
  for (const Access& access : accesses) {
    const auto address = reinterpret_cast<std::uintptr_t>(access.data);
    if (access.bytes == 0) continue;
    operation.accesses.push_back({address, access.bytes, access.writes, buffer_of(address)});
  }
  const auto id = static_cast<OperationId>(trace_.operations.size());
  last_[operation.lane] = id;
  trace_.operations.push_back(std::move(operation));
  return id;
}

void Recorder::set_time(Id id, Interval time) {
  if (!id) return;
  const std::lock_guard lock(mutex_);
  trace_.operations[*id].time = time;
  trace_.operations[*id].call = {time.start, time.start};
}

void Recorder::amend(OperationId id, const std::function<void(Operation&)>& change) {
  const std::lock_guard lock(mutex_);
  change(trace_.operations[id]);
}

void Recorder::end_run() {
  const std::lock_guard lock(mutex_);
  if (!trace_.operations.empty()) trace_.operations.back().ends_run = true;
}

StreamTimer::Start Recorder::before_call(OperationId id, StreamHandle stream,
                                         StreamTraffic traffic) {
  const std::lock_guard lock(mutex_);
  return timer_.before(id, stream, traffic, now());
}

void Recorder::after_call(OperationId id, StreamHandle stream, StreamTraffic traffic,
                          const StreamTimer::Start& start) {
  const std::lock_guard lock(mutex_);
  trace_.operations[id].call = {start.ms, now()};
  timer_.after(id, stream, traffic, start);
}

Trace Recorder::finish() {
  const std::lock_guard lock(mutex_);
  timer_.finish();
  return std::move(trace_);
}

Operation describe(BackendInterface& backend, const Copy& copy) {
  const Memory from = backend.memory_of(copy.from, extent(copy, copy.from_pitch));
  const Memory to = backend.memory_of(copy.to, extent(copy, copy.to_pitch));
  Operation operation{.bytes = copy.bytes * copy.rows};
  if (from != Memory::device) {
    operation.kind = Operation::Kind::upload;
    operation.memory = from;
  } else {
    operation.kind =
        to == Memory::device ? Operation::Kind::device_copy : Operation::Kind::download;
    operation.memory = to;
  }
  return operation;
}

Operation describe(const Kernel& kernel) {
  Operation operation{.kind = Operation::Kind::kernel, .name = kernel.name, .cost = kernel.cost};
  if (kernel.cost.bytes == 0) {
    for (const Access& access : kernel.accesses) {
      operation.cost.bytes += static_cast<double>(access.bytes);
    }
  }
  return operation;
}

}  // namespace sluice::detail
