#include "measure/diagnosis/what_if.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <utility>

#include <sluice/model/simulate.hpp>
#include <sluice/trace/order.hpp>

namespace sluice::detail {
namespace {

using Kind = Operation::Kind;

/// Makes the operation do nothing. It stays in the trace, so that no id changes.
void erase(Trace& trace, OperationId id) {
  trace.operations[id] = {.kind = Kind::host_access, .lane = issuing_lane(trace, id)};
}

/// Gives each engine a stream, and keeps only the edges along which data or state flows.
void give_endless_slots(Trace& trace, const History& history, bool keep_state) {
  const auto first_lane = trace.lanes.size();
  for (std::size_t engine = 0; engine < history.engines().size(); ++engine) {
    trace.lanes.push_back({.kind = Lane::Kind::non_blocking_stream,
                           .device = static_cast<std::uint32_t>(engine / engines_per_device)});
  }
  for (OperationId id = 0; id < trace.operations.size(); ++id) {
    Operation& operation = trace.operations[id];
    const bool stops = history.on_issuer(id);
    if (is_marker(operation) || (stops && history.cause_of_stop(id) == Cause::too_few_slots)) {
      erase(trace, id);
      continue;
    }
    if (const auto engine = history.engine(id)) {
      // With one copy engine the downloads still need a stream apart.
      const auto which = operation.kind == Kind::download
                             ? engine_index(trace.lanes[operation.lane].device, Engine::download)
                             : *engine;
      operation.lane = static_cast<std::uint32_t>(first_lane + which);
    }
    operation.after.clear();
    for (const auto& need : history.needs(id)) {
      const bool state = keep_state && history.takes_state(id, need.id);
      if (stops || state || !history.reuses(id, need.id)) operation.after.push_back(need.id);
    }
  }
}

/// Erases the stops of one cause. In a captured program a wait may be all that orders two streams,
/// so the next work of each later stage follows what was waited for, as an event would make it.
void erase_stops(Trace& trace, const History& history, Cause cause) {
  std::map<std::uint32_t, std::array<std::vector<OperationId>, 3>> awaited_by_stage;
  for (OperationId id = 0; id < trace.operations.size(); ++id) {
    Operation& operation = trace.operations[id];
    auto& awaited = awaited_by_stage[issuing_lane(trace, id)];
    if (history.engine(id)) {
      for (const OperationId need : std::exchange(awaited.at(stage_in_flow(operation)), {})) {
        if (trace.operations[need].lane != operation.lane) operation.after.push_back(need);
      }
    }
    if (id + 1 == trace.operations.size() || !history.on_issuer(id) || operation.set_up ||
        history.cause_of_stop(id) != cause)
      continue;
    erase(trace, id);
    if (!trace.captured) continue;
    for (const History::Need& need : history.needs(id)) {
      for (auto stage = stage_in_flow(history[need.id]) + 1; stage < awaited.size(); ++stage)
        awaited.at(stage).push_back(need.id);
    }
  }
}

double busiest_issuer_ms(const Trace& trace) {
  std::vector<double> ms(trace.lanes.size());
  for (OperationId id = 0; id < trace.operations.size(); ++id) {
    const Operation& operation = trace.operations[id];
    ms[issuing_lane(trace, id)] +=
        blocks_in_call(operation) ? operation.cost.ms : operation.call_ms.value_or(0);
  }
  return std::ranges::max(ms);
}

void pin(Trace& trace) {
  for (Operation& operation : trace.operations) {
    if (!is_pageable_copy(operation)) continue;
    operation.memory = Memory::pinned;
    operation.cost = {};
    operation.call_ms.reset();
  }
}

/// Work of a captured program on the default stream moves to the stream that it most likely belongs
/// with: for an upload that of the work after it, and otherwise that of the work before it.
void leave_default_stream(Trace& trace, const History& history) {
  const auto adopt = [&](auto ids, bool uploads) {
    std::map<std::uint32_t, std::uint32_t> stream_of_issuer;
    for (const OperationId id : ids) {
      Operation& operation = trace.operations[id];
      if (!history.engine(id)) continue;
      if (trace.lanes[operation.lane].kind != Lane::Kind::default_stream) {
        stream_of_issuer[operation.issuer] = operation.lane;
      } else if ((operation.kind == Kind::upload) == uploads &&
                 stream_of_issuer.contains(operation.issuer)) {
        const std::uint32_t lane = stream_of_issuer[operation.issuer];
        if (trace.lanes[lane].device == operation.device) operation.lane = lane;
      }
    }
  };
  if (trace.captured) {
    const auto ids =
        std::views::iota(OperationId{0}, static_cast<OperationId>(trace.operations.size()));
    adopt(ids, false);
    adopt(ids | std::views::reverse, true);
  }
  for (Lane& lane : trace.lanes) {
    if (is_stream(lane.kind)) lane.kind = Lane::Kind::non_blocking_stream;
  }
}

/// As if the work came in so few pieces that only its bytes and its kernels' times counted.
void join_small_work(Trace& trace, Profile& profile) {
  constexpr std::uint64_t large_bytes = 1 << 20;
  profile.copy_latency_us = profile.kernel_latency_us = profile.handoff_us = {0};
  profile.duplex_delay_us = {0};
  for (Operation& operation : trace.operations) {
    if (!is_stream(trace.lanes[operation.lane].kind) || is_pageable_copy(operation)) continue;
    operation.call_ms = 0;
    const bool on_link = operation.kind == Kind::upload || operation.kind == Kind::download;
    if (on_link && operation.bytes < large_bytes) operation.cost = {};
  }
}

}  // namespace

Trace with_own_costs(const History& history) {
  Trace trace = history.trace();
  for (Operation& operation : trace.operations) {
    const double ms = std::max(0.0, operation.time.length());
    const Lane::Kind lane = trace.lanes[operation.lane].kind;
    if (operation.kind == Kind::kernel && operation.link_up + operation.link_down == 0) {
      operation.cost = {.ms = std::max(0.0, ms - history.profile().kernel_latency_us * ms_per_us)};
    } else if (lane == Lane::Kind::thread || lane == Lane::Kind::workers) {
      const auto threads =
          lane == Lane::Kind::thread ? 1 : std::min(operation.parts, trace.workers);
      operation.cost = {.ms = ms * threads};
      operation.bytes = 0;
    }
  }
  return trace;
}

double ms_without(const std::vector<Blame>& blames, Trace replay, const History& history) {
  Profile profile = history.profile();
  double least_ms = 0;
  for (const Blame& blame : blames) {
    switch (blame.cause) {
      case Cause::too_few_slots:
      case Cause::one_stream:
      case Cause::serial_stage:
        give_endless_slots(replay, history, blame.cause != Cause::serial_stage);
        break;
      case Cause::slow_staging:
      case Cause::slow_source:
      case Cause::slow_sink:
      case Cause::slow_host_stage:
        for (Operation& operation : replay.operations) {
          if (operation.kind == history[blame.operation].kind) operation.cost = {};
        }
        break;
      case Cause::host_computes:
        // The host's work does not go away. It only runs beside the device's.
        least_ms = busiest_issuer_ms(replay);
        erase_stops(replay, history, blame.cause);
        break;
      case Cause::blocked_host:
      case Cause::fill_and_drain:
        erase_stops(replay, history, blame.cause);
        break;
      case Cause::pageable_copies:
        pin(replay);
        break;
      case Cause::default_stream:
        leave_default_stream(replay, history);
        break;
      case Cause::issue_order:
        profile.queues = {static_cast<double>(replay.lanes.size())};
        break;
      case Cause::chunks_too_small:
        join_small_work(replay, profile);
        break;
      case Cause::chunks_too_large:
      case Cause::uploaded_again:
        break;
    }
  }
  return std::max(least_ms, extent(simulate(std::move(replay), profile)).length());
}

}  // namespace sluice::detail
