// Gives each operation of a captured trace the cost that it was seen to have, so that the model can
// run the program again in another order. A measured time is not yet a cost: a call may have spent
// most of its time waiting, and a kernel may have shared the device.

#include <algorithm>
#include <map>

#include <sluice/trace/order.hpp>

#include "capture/import.hpp"

namespace sluice::capture {
namespace {

using Kind = Operation::Kind;

bool runs_on_device(const Operation& operation) { return operation.kind <= Kind::kernel; }

/// CUDA stages a pageable copy on the host, before and after the part that the device reports. All
/// of that is the copy's time, unless its call returned without waiting for the device.
void include_staging(Operation& copy, double ready) {
  constexpr std::uint64_t most_inline_bytes = 64 << 10;
  const bool waited =
      ready > copy.call.start && ready <= copy.call.end && copy.bytes > most_inline_bytes;
  const double halfway = (copy.time.start + copy.time.end) / 2;
  copy.returns_early = copy.kind == Kind::upload && copy.call.end < halfway && !waited;
  if (copy.returns_early) return;
  copy.time = {std::min(copy.time.start, std::max(ready, copy.call.start)),
               std::max(copy.time.end, copy.call.end)};
  copy.call_ms = 0;
}

/// Returns for each operation when all that it follows on the device had ended.
std::vector<double> measure_calls(Trace& trace) {
  // A call blocks once this much work is queued, so its length then says nothing of its cost.
  constexpr std::size_t deep_queue = 256;
  constexpr double plain_call_ms = 0.005;

  const auto before = predecessors(trace);
  std::vector<double> ready(before.size());
  std::vector<double> ends;
  for (OperationId id = 0; id < before.size(); ++id) {
    Operation& own = trace.operations[id];
    for (const OperationId other : before[id]) {
      if (is_stream(trace.lanes[trace.operations[other].lane].kind))
        ready[id] = std::max(ready[id], trace.operations[other].time.end);
    }
    own.call_ms = own.call.length();
    const bool waited = ready[id] > own.call.start;
    if (own.kind == Kind::release) {
      own.call_ms = std::max(0.0, own.call.end - std::max(own.call.start, ready[id]));
    } else if (own.kind == Kind::host_wait || own.kind == Kind::device_wait) {
      if (waited) own.call_ms = std::min(*own.call_ms, plain_call_ms / 5);
    } else if (is_stream(trace.lanes[own.lane].kind)) {
      if (ends.size() > deep_queue && ends[ends.size() - deep_queue] > own.call.start)
        own.call_ms = std::min(*own.call_ms, plain_call_ms);
      if (is_pageable_copy(own)) include_staging(own, ready[id]);
      if (runs_on_device(own)) {
        ends.push_back(own.time.end);
        own.cost.ms = own.time.length();
      } else {
        own.time.start = own.time.end = std::max(own.call.end, ready[id]);
      }
    }
  }
  return ready;
}

/// Two kernels may have run side by side although each seems to fill the device: their shares are
/// then made to fit. Or the second only started in the tail of the first: in the model it waits, so
/// that part of its time is no cost of its own.
void share_devices(Trace& trace, const std::vector<double>& ready) {
  std::vector<OperationId> order;
  for (OperationId id = 0; id < ready.size(); ++id) {
    const Kind kind = trace.operations[id].kind;
    if (kind == Kind::kernel || kind == Kind::device_copy) order.push_back(id);
  }
  std::ranges::sort(order, {}, [&](OperationId id) { return trace.operations[id].time.start; });

  std::map<std::uint32_t, std::vector<Operation*>> running_on;
  for (const OperationId id : order) {
    Operation& own = trace.operations[id];
    auto& running = running_on[own.device];
    std::erase_if(running,
                  [&](const Operation* other) { return other->time.end <= own.time.start; });
    const auto is_beside = [&](const Operation* other) {
      return other->lane != own.lane && other->time.end - own.time.start >
                                            std::min(own.time.length(), other->time.length()) / 2;
    };
    double start = std::max(own.time.start, ready[id]);
    double shares = own.share;
    for (const Operation* other : running) {
      if (is_beside(other)) shares += other->share;
      if (!is_beside(other) && other->share == 1) start = std::max(start, other->time.end);
    }
    own.cost.ms = std::max(0.0, own.time.end - start);
    running.push_back(&own);
    for (Operation* other : running) {
      if (other == &own || is_beside(other))
        other->share = std::max(1e-6, other->share / std::max(shares, 1.0));
    }
  }
}

/// CUPTI does not time a host function. It is taken to have run for as long as the next work on its
/// stream, although issued, was kept from an idle device.
void infer_host_functions(Trace& trace) {
  std::vector<double> ends;
  for (const Operation& operation : trace.operations) {
    if (runs_on_device(operation)) ends.push_back(operation.time.end);
  }
  std::ranges::sort(ends);
  std::map<std::uint32_t, Operation*> unfinished;
  for (Operation& operation : trace.operations) {
    if (operation.kind == Kind::host_task) unfinished[operation.lane] = &operation;
    if (!runs_on_device(operation) || !unfinished.contains(operation.lane)) continue;
    Operation& function = *unfinished.extract(operation.lane).mapped();
    const auto later = std::ranges::upper_bound(ends, operation.time.start);
    const double idle_since = std::max(function.time.start, later == ends.begin() ? 0 : later[-1]);
    if (operation.time.start <= std::max(idle_since, operation.call.end + 0.05)) continue;
    function.time = {idle_since, operation.time.start};
    function.cost.ms = function.time.length();
  }
}

}  // namespace

void measure_costs(Trace& trace) {
  share_devices(trace, measure_calls(trace));
  infer_host_functions(trace);
}

}  // namespace sluice::capture
