#include "measure/diagnosis/what_if.hpp"

#include <algorithm>

#include <sluice/model/simulate.hpp>
#include <sluice/trace/order.hpp>

namespace sluice::detail {
namespace {

using Kind = Operation::Kind;

/// Makes the operation do nothing. It stays in the trace, so that no id changes.
void erase(Operation& operation) { operation = {.kind = Kind::host_access}; }

/// Gives each engine a stream, and keeps only the edges along which data or state flows.
void give_endless_slots(Trace& trace, const History& history, bool keep_state) {
  const auto first_lane = trace.lanes.size();
  for (std::size_t engine = 0; engine < history.engines().size(); ++engine) {
    trace.lanes.push_back({.kind = Lane::Kind::non_blocking_stream,
                           .device = static_cast<std::uint32_t>(engine / engines_per_device)});
  }
  for (OperationId id = 0; id < trace.operations.size(); ++id) {
    Operation& operation = trace.operations[id];
    const bool stops = operation.lane == 0;
    if (is_marker(operation) || (stops && history.cause_of_stop(id) == Cause::too_few_slots)) {
      erase(operation);
      continue;
    }
    if (const auto engine = history.engine(id)) {
      // With one copy engine the downloads still need a stream apart.
      const auto which = operation.kind == Kind::download
                             ? *engine / engines_per_device * engines_per_device +
                                   static_cast<std::size_t>(Engine::download)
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

double ms_without(Blame blame, Trace replay, const History& history) {
  Profile profile = history.profile();
  auto& operations = replay.operations;
  switch (blame.cause) {
    case Cause::too_few_slots:
    case Cause::serial_stage:
      give_endless_slots(replay, history, blame.cause != Cause::serial_stage);
      break;
    case Cause::slow_staging:
    case Cause::slow_source:
    case Cause::slow_sink:
    case Cause::slow_host_stage:
      for (Operation& operation : operations) {
        if (operation.kind == history[blame.operation].kind) operation.cost = {};
      }
      break;
    case Cause::blocked_host:
    case Cause::fill_and_drain:
      for (OperationId id = 0; id + 1 < operations.size(); ++id) {
        if (operations[id].lane == 0 && history.cause_of_stop(id) == blame.cause) {
          erase(operations[id]);
        }
      }
      break;
    case Cause::pageable_copies:
      for (Operation& operation : operations) {
        if (is_pageable_copy(operation)) operation.memory = Memory::pinned;
      }
      break;
    case Cause::default_stream:
      for (Lane& lane : replay.lanes) {
        if (is_stream(lane.kind)) lane.kind = Lane::Kind::non_blocking_stream;
      }
      break;
    case Cause::issue_order:
      profile.queues = {static_cast<double>(replay.lanes.size())};
      break;
    case Cause::chunks_too_small:
    case Cause::chunks_too_large:
    case Cause::uploaded_again:
    case Cause::one_stream:
    case Cause::host_computes:
      break;
  }
  return extent(simulate(std::move(replay), profile)).length();
}

}  // namespace sluice::detail
