#include "device/stream_timer.hpp"

#include <algorithm>

namespace sluice::detail {
namespace {

/// With shorter downloads the host can hardly keep ahead, so an observer's two calls can cost more
/// than they save.
constexpr std::uint64_t least_observed_bytes = 2_MiB;

}  // namespace

StreamTimer::StreamTimer(BackendInterface& backend, std::vector<Operation>& operations)
    : backend_(backend),
      operations_(operations),
      clocks_(backend.devices().size()),
      idle_events_(backend.devices().size()) {}

StreamTimer::~StreamTimer() {
  for (const EventHandle event : events_) backend_.destroy(event);
  for (const auto& [observed, observer] : observers_) backend_.destroy(observer.stream);
}

EventHandle StreamTimer::create_event(std::uint32_t device, bool timed) {
  return events_.emplace_back(EventHandle{device, backend_.create_event(device, timed)});
}

EventHandle StreamTimer::record(StreamHandle stream) {
  auto& idle = idle_events_[stream.device];
  if (idle.empty()) idle.push_back(create_event(stream.device, true));
  const EventHandle event = idle.back();
  backend_.record(stream, event);
  idle.pop_back();
  return event;
}

/// Gives a stream that has been made to wait for all that is on `stream` now.
StreamHandle StreamTimer::observer_of(StreamHandle stream) {
  const std::uint32_t device = stream.device;
  if (!observers_.contains(stream.native)) {
    const EventHandle reached = create_event(device, false);
    observers_[stream.native] = {
        {device, backend_.create_stream(device, Lane::Kind::non_blocking_stream, "timing")},
        reached};
  }
  const Observer& observer = observers_.at(stream.native);
  backend_.record(stream, observer.reached);
  backend_.wait(observer.stream, observer.reached);
  return observer.stream;
}

// A kernel or a long copy that is queued behind another of its kind needs no event for its start,
// since it starts when that one and its own waits have ended.
std::optional<OperationId> StreamTimer::ahead_of(OperationId id, StreamHandle stream) {
  using Kind = Operation::Kind;
  const Operation& own = operations_[id];
  const bool long_copy = (own.kind == Kind::upload || own.kind == Kind::download) &&
                         own.memory == Memory::pinned && own.bytes >= 1_MiB;
  const auto ahead = latest_.find(stream.native);
  // Another device's times are on another clock.
  if ((own.kind != Kind::kernel && !long_copy) || clocks_.size() > 1 || ahead == latest_.end() ||
      operations_[ahead->second.id].kind != own.kind || backend_.done(ahead->second.end))
    return {};
  return ahead->second.id;
}

/// When `ahead` had ended, and all that the waits just before operation `id` are for.
double StreamTimer::ready_ms(OperationId id, OperationId ahead) const {
  const auto& all = operations_;
  double ms = all[ahead].time.end;
  for (OperationId next = id; next > 0 && all[next - 1].kind == Operation::Kind::wait; --next) {
    for (const OperationId other : all[next - 1].after) ms = std::max(ms, all[other].time.end);
  }
  return ms;
}

StreamTimer::Start StreamTimer::before(OperationId id, StreamHandle stream, StreamTraffic traffic,
                                       double now_ms) {
  if (traffic != StreamTraffic::unknown) {
    if (const auto ahead = ahead_of(id, stream)) return {{}, now_ms, ahead};
  }
  const Start start{record(stream), now_ms};
  // The device's clock is tied to the host's at its first operation, whose stream is idle.
  if (Start& base = clocks_[stream.device].base; base.event.native == nullptr) base = start;
  return start;
}

void StreamTimer::after(OperationId id, StreamHandle stream, StreamTraffic traffic,
                        const Start& start) {
  // A timed event between two downloads slows the link more than any other, and an untimed one does
  // not. Other streams get no observer, since many would run out of hardware queues.
  const bool observed = traffic == StreamTraffic::downloads && start.behind &&
                        operations_[id].bytes >= least_observed_bytes;
  const EventHandle end = record(observed ? observer_of(stream) : stream);
  latest_[stream.native] = timed_.emplace_back(Timed{id, start, end, stream.native});
  // Reading times costs driver calls, so a short run leaves it until the end.
  constexpr std::size_t most_unresolved = 4096;
  while (timed_.size() > most_unresolved && backend_.done(timed_.front().end)) resolve_oldest();
}

void StreamTimer::resolve_oldest() {
  const auto [id, start, end, stream] = timed_.front();
  timed_.pop_front();
  if (const auto last = latest_.find(stream); last != latest_.end() && last->second.id == id)
    latest_.erase(last);
  backend_.synchronize(end);
  Clock& clock = clocks_[end.device];
  Start& base = clock.base;
  const EventHandle first = start.behind ? end : start.event;
  const double offset = backend_.elapsed_ms(base.event, first);
  const double at = base.ms + offset;
  Operation& operation = operations_[id];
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

void StreamTimer::finish() {
  while (!timed_.empty()) resolve_oldest();
  for (const Clock& clock : clocks_) {
    for (const OperationId id : clock.timed) {
      Interval& time = operations_[id].time;
      time = {time.start + clock.behind_ms, time.end + clock.behind_ms};
    }
  }
}

}  // namespace sluice::detail
