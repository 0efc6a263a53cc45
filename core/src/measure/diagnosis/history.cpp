// A trace says when each operation ran, but not why it ran no sooner. `History` works that out.
//
// An operation on the device can start only when three things are true: its *needs* have ended,
// which are the operations that it depends on; the issuer has made its *call*; and its *engine* has
// finished the operation before. Whichever came last is what it waited for, and `before` returns
// that. A call waits in turn for the issuer's previous call, or for a *stop*: an operation on the
// issuer's own lane, such as a wait or an allocation. Asking `before` again and again walks back
// along the critical path, which is how losses.cpp explains each moment that an engine stood idle.
//
// The constructor prepares this in three passes: `find_needs`, `order_engines` and `order_calls`.

#include "measure/diagnosis/history.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <tuple>
#include <utility>

#include <sluice/trace/order.hpp>

namespace sluice::detail {

using Kind = Operation::Kind;

namespace {

/// Whether `later` is an upload of what `earlier` has downloaded.
bool reads_result(const Operation& later, const Operation& earlier) {
  const auto read = std::ranges::find(later.accesses, false, &TracedAccess::writes);
  const auto written = std::ranges::find(earlier.accesses, true, &TracedAccess::writes);
  return later.kind == Kind::upload && earlier.kind == Kind::download &&
         read != later.accesses.end() && written != earlier.accesses.end() &&
         read->address == written->address;
}

}  // namespace

History::History(Trace timed, const Profile& profile)
    : trace_(std::move(timed)),
      profile_(profile),
      engines_(count_devices(trace_) * engines_per_device),
      needs_(trace_.operations.size()),
      neighbours_(trace_.operations.size()),
      streams_(count_devices(trace_)) {
  find_needs();
  order_engines();
  order_calls();
  for (const Lane& lane : trace_.lanes) streams_[lane.device] += is_stream(lane.kind);
}

/// Turns predecessors into needs. A record or a wait does no work, so its own needs take its place.
/// The issuer's operations are left out, since they hold up calls, which `order_calls` covers.
void History::find_needs() {
  const auto direct = predecessors(trace_);
  for (OperationId id = 0; id < direct.size(); ++id) {
    const Operation& own = (*this)[id];
    auto& needs = needs_[id];
    for (const OperationId other : direct[id]) {
      if (on_issuer(other)) continue;
      const auto kind = trace_.lanes[(*this)[other].lane].kind;
      // True where only CUDA's rule for the default stream orders the two, and no event does.
      const bool by_default = !on_issuer(id) && (*this)[other].lane != own.lane &&
                              (kind == Lane::Kind::default_stream ||
                               trace_.lanes[own.lane].kind == Lane::Kind::default_stream) &&
                              std::ranges::count(own.after, other) == 0;
      if (!is_marker((*this)[other])) {
        needs.push_back({other, by_default});
        continue;
      }
      for (const Need& need : needs_[other]) {
        needs.push_back({need.id, by_default || need.by_default_stream});
      }
    }
    // Of the needs on one stream only the latest is kept, since it ends last. Otherwise the lists
    // would grow with every record and wait that they pass through.
    std::ranges::sort(needs, {}, [&](const Need& need) {
      return std::tuple((*this)[need.id].lane, ~need.id, need.by_default_stream);
    });
    const auto implied = std::ranges::unique(needs, [&](const Need& a, const Need& b) {
      return a.id == b.id || (engine(a.id) && (*this)[a.id].lane == (*this)[b.id].lane);
    });
    needs.erase(implied.begin(), implied.end());
  }
}

/// When an operation can really have started. A start in a `Recording` is too early: it is the time
/// of an event that was recorded ahead of the operation, before its call was made and before the
/// engine of the operation that it follows had handed over.
double History::earliest_start(OperationId id) const {
  const Operation& own = (*this)[id];
  if (trace_.captured) return own.time.start;
  const bool only_enqueues = !is_pageable_copy(own) && own.call.length() <= longest_call_ms();
  double ms = only_enqueues ? own.call.end : own.call.start;
  for (const Need& need : needs_[id]) {
    const double handoff_ms = engine(need.id) == engine(id) ? 0 : profile_.handoff_us * ms_per_us;
    if (engine(need.id)) ms = std::max(ms, (*this)[need.id].time.end + handoff_ms);
  }
  return ms;
}

/// Lists each engine's operations in the order in which they ended. A measured interval includes
/// the time spent queueing for the engine, so each start is moved up to when the engine was free.
void History::order_engines() {
  for (OperationId id = 0; id < needs_.size(); ++id) {
    if (const auto index = engine(id)) engines_[*index].push_back(id);
    if (on_workers(id)) pooled_.push_back(id);
  }
  const auto by_end = [&](OperationId id) { return std::pair((*this)[id].time.end, id); };
  std::ranges::sort(pooled_, {}, by_end);
  for (auto& order : engines_) {
    std::ranges::sort(order, {}, by_end);
    std::optional<OperationId> previous;
    double free_ms = 0;
    double idle_ms = 0;
    for (const OperationId id : order) {
      Interval& time = trace_.operations[id].time;
      time.start = std::min(time.end, std::max({time.start, free_ms, earliest_start(id)}));
      idle_ms += time.start - std::exchange(free_ms, time.end);
      neighbours_[id].idle_ms = idle_ms;
      neighbours_[id].on_engine = std::exchange(previous, id);
    }
  }
}

/// Finds for each operation the issuer's last stop and last call before it, and the chunk that is
/// issued next. Calls are sorted by time, since the executor may make them out of program order.
void History::order_calls() {
  // Both by the issuer's lane.
  std::map<std::uint32_t, std::vector<OperationId>> calls_of;
  std::map<std::uint32_t, std::optional<OperationId>> last_stop;
  for (OperationId id = 0; id < needs_.size(); ++id) {
    auto& stop = last_stop[issuing_lane(trace_, id)];
    neighbours_[id].stop = stop;
    if (on_issuer(id)) stop = id;
    if (engine(id)) calls_of[issuing_lane(trace_, id)].push_back(id);
    if (!on_issuer(id) && !is_marker((*this)[id])) last_work_ = id;
  }
  const auto by_call = [&](OperationId id) { return std::pair((*this)[id].call.start, id); };
  for (auto& [lane, calls] : calls_of) std::ranges::sort(calls, {}, by_call);
  std::optional<std::uint64_t> next_chunk;
  for (auto id = static_cast<OperationId>(needs_.size()); id-- > 0;) {
    const Operation& own = (*this)[id];
    const std::vector<OperationId>& calls = calls_of[issuing_lane(trace_, id)];
    const auto later = std::ranges::lower_bound(
        calls, own.call.start, {}, [&](OperationId other) { return (*this)[other].call.start; });
    if (later != calls.begin()) neighbours_[id].call = *std::prev(later);
    if (later != calls.end()) neighbours_[id].next_call = *later;
    neighbours_[id].next_chunk = next_chunk;
    if (own.chunk && !on_issuer(id)) next_chunk = own.chunk;
  }
}

std::optional<std::size_t> History::engine(OperationId id) const {
  const auto which = engine_of((*this)[id], profile_);
  if (!which) return {};
  return engine_index(trace_.lanes[(*this)[id].lane].device, *which);
}

bool History::reuses(OperationId id, OperationId other) const {
  const Operation& own = (*this)[id];
  const Operation& earlier = (*this)[other];
  if (own.chunk && earlier.chunk) return own.chunk != earlier.chunk;
  // A trace of plain streams has no chunks. Data flows from uploads through kernels to downloads,
  // so an edge that points the other way can only be there for the reuse of a stream or a buffer.
  return engine(id) && engine(other) && stage_in_flow(own) < stage_in_flow(earlier) &&
         !reads_result(own, earlier);
}

bool History::hands_on(OperationId id) const {
  const auto next = neighbours_[id].next_call;
  const auto in_flight = [&](const Need& need) {
    return (*this)[need.id].time.end >= (*this)[id].call.start;
  };
  const auto awaited = std::ranges::find_if(needs_[id], in_flight);
  return next && std::ranges::count_if(needs_[id], in_flight) == 1 &&
         stage_in_flow((*this)[awaited->id]) < stage_in_flow((*this)[*next]);
}

bool History::takes_state(OperationId id, OperationId other) const {
  const Operation& own = (*this)[id];
  // State passes between devices as a copy.
  return (*this)[other].serial &&
         (own.name == (*this)[other].name || own.kind == Kind::device_copy);
}

Cause History::cause_of_stop(OperationId id) const {
  const Operation& own = (*this)[id];
  const auto next = neighbours_[id].next_chunk;
  const bool waits = own.kind == Kind::host_wait || own.kind == Kind::device_wait;
  // A wait after all work, or just before a chunk 0, is the end of a run.
  if (waits && (id > last_work_ || next == 0U)) return Cause::fill_and_drain;
  if (trace_.captured && own.kind == Kind::host_access) return Cause::host_computes;
  if (!own.by_planner) return Cause::blocked_host;
  // The planner is waiting for a free slot if more chunks follow.
  return next ? Cause::too_few_slots : Cause::fill_and_drain;
}

double History::slack_ms() const {
  return 4 * (profile_.handoff_us + profile_.wake_us) * ms_per_us;
}

double History::longest_call_ms() const {
  return std::max(0.1, 10 * profile_.launch_call_us * ms_per_us);
}

/// When the device learnt of an operation: at the end of its call, or at the start of a call that
/// was still under way when the operation began.
double History::issued(OperationId id) const {
  const Operation& own = (*this)[id];
  return own.call.end <= own.time.start ? own.call.end : own.call.start;
}

double History::queued_from(OperationId id) const {
  if (streams_[trace_.lanes[(*this)[id].lane].device] <= profile_.queues) {
    return std::numeric_limits<double>::infinity();
  }
  double ready = issued(id);
  for (const Need& need : needs_[id]) ready = std::max(ready, (*this)[need.id].time.end);
  return ready + slack_ms();
}

bool History::passed_over(OperationId id) const {
  const double ready = queued_from(id);
  const Operation& own = (*this)[id];
  // A kernel that leaves room need not have waited for its engine at all.
  if (trace_.captured && own.share < 1) return ready < own.time.end - own.cost.ms;
  if (ready >= own.time.start) return false;
  // Add up the engine's idle time from `ready` to this operation's start: the part before `next`,
  // which is the first operation to start after `ready`, and the rest from the running totals.
  const OperationId next =
      *std::ranges::upper_bound(engines_[*engine(id)], ready, {},
                                [&](OperationId other) { return (*this)[other].time.start; });
  const auto running = neighbours_[next].on_engine;
  const double free_ms = std::max(ready, running ? (*this)[*running].time.end : 0);
  const double idle_ms =
      (*this)[next].time.start - free_ms + neighbours_[id].idle_ms - neighbours_[next].idle_ms;
  return idle_ms > slack_ms();
}

Interval History::span(Step step) const {
  const Operation& own = (*this)[step.id];
  if (step.is_call) return {own.call.start, blocks_in_call(own) ? own.call.start : own.call.end};
  Interval time = own.time;
  if (on_issuer(step.id)) {
    // While the issuer waits, the time belongs to what it waits for. Only what is left is its own.
    for (const Need& need : needs_[step.id]) {
      time.start = std::min(time.end, std::max(time.start, (*this)[need.id].time.end));
    }
  }
  return time;
}

/// Why `id` had to wait for `need`, where another schedule would have spared it that. Unset where
/// it needs the data, or would have had to queue for the same engine anyway.
std::optional<Blame> History::blame_for(OperationId id, const Need& need) const {
  const Operation& own = (*this)[id];
  if (on_issuer(id)) {
    if (id > last_work_ || own.set_up || (trace_.captured && hands_on(id))) return {};
    return Blame{cause_of_stop(id), id};
  }
  if (need.by_default_stream) {
    const bool own_is_default = trace_.lanes[own.lane].kind == Lane::Kind::default_stream;
    return Blame{Cause::default_stream, own_is_default ? id : need.id};
  }
  if (!reuses(id, need.id) || (engine(id) && engine(id) == engine(need.id))) return {};
  if (takes_state(id, need.id)) return Blame{Cause::serial_stage, need.id};
  return Blame{Cause::too_few_slots, id};
}

std::optional<History::Link> History::before(Step step) const {
  const OperationId id = step.id;
  const Operation& own = (*this)[id];
  const Neighbours& near = neighbours_[id];
  // Of the candidates below, the last to end wins. It must also rank before `step`: measured times
  // are not exact, and without a strict order the walk back could go round in a circle.
  const auto rank = [&](Step s) { return std::tuple(span(s).start, s.id, !s.is_call); };
  const auto own_rank = rank(step);
  std::optional<Link> last;
  const auto consider = [&](const Link& link) {
    if ((!last || link.ms > last->ms) && rank(link.step) < own_rank) last = link;
  };

  for (const Need& need : needs_[id]) {
    const double ended = (*this)[need.id].time.end;
    // A call does not wait for the operation's needs, unless the executor held it back for one of
    // them, which then ended before the call began.
    if (step.is_call && (own.after.empty() || ended > own.call.start)) continue;
    consider({{need.id}, ended, blame_for(id, need)});
  }
  // Work on the device also waits for its own call, and for its engine.
  if (engine(id) && !step.is_call) {
    consider({{id, true}, issued(id)});
    if (near.on_engine) consider({{*near.on_engine}, (*this)[*near.on_engine].time.end});
    if (last && passed_over(id)) last->blame = {Cause::issue_order, id};
    return last;
  }

  // What is left is a call or work on the host, which waits for the issuer.
  if (near.stop) consider({{*near.stop}, (*this)[*near.stop].time.end});
  if (on_workers(id) && (!last || last->ms + slack_ms() < own.time.start)) {
    // It started well after it was ready, so it waited for a worker: the one that last became free.
    const auto later = std::ranges::upper_bound(
        pooled_, own.time.start, {}, [&](OperationId other) { return (*this)[other].time.end; });
    if (later != pooled_.begin()) consider({{later[-1]}, (*this)[later[-1]].time.end});
  }
  if (near.call && (step.is_call || on_issuer(id))) {
    const Operation& previous = (*this)[*near.call];
    consider(blocks_in_call(previous)
                 ? Link{{*near.call}, previous.call.end, Blame{Cause::pageable_copies, *near.call}}
                 : Link{{*near.call, true}, previous.call.end});
  }
  return last;
}

}  // namespace sluice::detail
