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
      clocks_(backend.devices().size()),
      idle_events_(backend.devices().size()) {
  trace_.device = backend.devices().front().name;
  trace_.times = measures_ ? Trace::Times::measured : Trace::Times::none;
}

Recorder::~Recorder() {
  for (const EventHandle event : events_) backend_.destroy(event);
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

EventHandle Recorder::record(StreamHandle stream) {
  auto& idle = idle_events_[stream.device];
  if (idle.empty()) {
    events_.push_back({stream.device, backend_.create_event(stream.device, true)});
    idle.push_back(events_.back());
  }
  const EventHandle event = idle.back();
  backend_.record(stream, event);
  idle.pop_back();
  return event;
}

// Each timed event holds a copy engine up for a few microseconds, and a link that is busy never
// wins those back. A long copy that is queued behind another of its kind needs no event for its
// start, since it starts when that copy and its own waits have ended.
Recorder::Id Recorder::copy_ahead_of(OperationId id, StreamHandle stream) {
  const Operation& own = trace_.operations[id];
  const bool on_link = own.kind == Operation::Kind::upload || own.kind == Operation::Kind::download;
  const auto ahead = latest_.find(stream.native);
  // Another device's times are on another clock.
  if (!on_link || own.memory != Memory::pinned || own.bytes < 1_MiB || clocks_.size() > 1 ||
      ahead == latest_.end() || trace_.operations[ahead->second.id].kind != own.kind ||
      backend_.done(ahead->second.end))
    return {};
  return ahead->second.id;
}

/// When `ahead` had ended, and all that the waits just before operation `id` are for.
double Recorder::ready_ms(OperationId id, OperationId ahead) const {
  const auto& all = trace_.operations;
  double ms = all[ahead].time.end;
  for (OperationId next = id; next > 0 && all[next - 1].kind == Operation::Kind::wait; --next) {
    for (const OperationId other : all[next - 1].after) ms = std::max(ms, all[other].time.end);
  }
  return ms;
}

Recorder::Mark Recorder::mark(Id id, StreamHandle stream, bool sees_all) {
  if (!id || !measures_) return {};
  const std::lock_guard lock(mutex_);
  const double called = now();
  if (const Id ahead = sees_all ? copy_ahead_of(*id, stream) : Id()) return {{}, called, ahead};
  const Mark mark{record(stream), called};
  // The device's clock is tied to the host's at its first operation, whose stream is idle.
  if (Mark& base = clocks_[stream.device].base; base.event.native == nullptr) base = mark;
  return mark;
}

void Recorder::close(Id id, StreamHandle stream, const Mark& start) {
  if (!id || !measures_) return;
  const std::lock_guard lock(mutex_);
  trace_.operations[*id].call = {start.ms, now()};
  latest_[stream.native] = timed_.emplace_back(Timed{*id, start, record(stream), stream.native});
  // Reading times costs driver calls, so a short run leaves it until the end.
  constexpr std::size_t most_unresolved = 4096;
  while (timed_.size() > most_unresolved && backend_.done(timed_.front().end)) resolve_oldest();
}

void Recorder::resolve_oldest() {
  const auto [id, start, end, stream] = timed_.front();
  timed_.pop_front();
  if (const auto last = latest_.find(stream); last != latest_.end() && last->second.id == id)
    latest_.erase(last);
  backend_.synchronize(end);
  Clock& clock = clocks_[end.device];
  Mark& base = clock.base;
  const EventHandle first = start.behind ? end : start.event;
  const double offset = backend_.elapsed_ms(base.event, first);
  const double at = base.ms + offset;
  Operation& operation = trace_.operations[id];
  if (start.behind) {
    operation.time = {std::min(ready_ms(id, *start.behind), at), at};
  } else {
    operation.time = {at, at + backend_.elapsed_ms(first, end)};
  }
  clock.behind_ms = std::max(clock.behind_ms, operation.call.start - operation.time.start);
  clock.timed.push_back(id);

  auto& idle = idle_events_[end.device];
  if (!start.behind) idle.push_back(end);
  if (offset > 1000) {
    // CUDA gives elapsed times as floats, which lose microseconds over long spans. So move the base
    // up to this operation.
    idle.push_back(base.event);
    base = {first, at};
  } else if (first.native != base.event.native) {
    idle.push_back(first);
  }
}

Trace Recorder::finish() {
  const std::lock_guard lock(mutex_);
  while (!timed_.empty()) resolve_oldest();
  for (const Clock& clock : clocks_) {
    for (const OperationId id : clock.timed) {
      Interval& time = trace_.operations[id].time;
      time = {time.start + clock.behind_ms, time.end + clock.behind_ms};
    }
  }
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
