// Which operations of a trace must end before which others start.
//
// A trace lists operations in the issuer's program order, and every edge points from an earlier one
// to a later one. So each function here is a single pass from first to last. `predecessors` gives
// the direct edges, by the rules in docs/model.md, and `HappensBefore` answers for any two
// operations whether a path of edges joins them.

#include <sluice/trace/order.hpp>

#include <algorithm>
#include <limits>
#include <optional>
#include <utility>

#include "trace/deferred.hpp"
#include "trace/well_formed.hpp"

namespace sluice {
namespace {

using Kind = Operation::Kind;

constexpr OperationId never = std::numeric_limits<OperationId>::max();

/// Whether the issuer stands still until this operation has ended, so that all later ones start
/// after it. That is so for the issuer's own operations. It is also so for a download to pageable
/// memory, unless the executor deferred it: its call was then made at some later, unknown point.
bool holds_issuer(const Trace& trace, const std::vector<bool>& held, OperationId id) {
  const Operation& operation = trace.operations[id];
  return trace.lanes[operation.lane].kind == Lane::Kind::issuer ||
         (operation.kind == Kind::download && is_pageable_copy(operation) && !held[id]);
}

/// CUDA's implicit synchronisation: whether `operation` waits for all that `other` has been given.
bool waits_for_lane(const Operation& operation, const Lane& own, const Lane& other) {
  if (operation.kind == Kind::device_wait || operation.kind == Kind::release) {
    return is_stream(other.kind) && other.device == operation.device;
  }
  return other.device == own.device &&
         (other.kind == Lane::Kind::default_stream ||
          (other.kind == Lane::Kind::blocking_stream && own.kind == Lane::Kind::default_stream));
}

bool synchronises_implicitly(const Operation& operation, const Lane& own) {
  return operation.kind == Kind::device_wait || operation.kind == Kind::release ||
         own.kind == Lane::Kind::default_stream || own.kind == Lane::Kind::blocking_stream;
}

}  // namespace

// The executor puts a task in the trace when it is submitted, but may make the call to CUDA later.
// It defers every host task, a task that waits for one, a wait for an event whose record is
// deferred, and whatever is behind any of those on the same stream. A stream is clear again once
// the issuer has waited for its last deferred operation, which `held_tail` remembers.
std::vector<bool> detail::deferred(const Trace& trace) {
  detail::check_well_formed(trace);
  std::vector<bool> held(trace.operations.size());
  std::vector<OperationId> held_tail(trace.lanes.size(), never);
  for (OperationId id = 0; id < held.size(); ++id) {
    const Operation& operation = trace.operations[id];
    const Lane::Kind lane = trace.lanes[operation.lane].kind;
    if (lane == Lane::Kind::issuer) {
      for (const OperationId other : operation.after) {
        OperationId& tail = held_tail[trace.operations[other].lane];
        if (tail == other) tail = never;
      }
      continue;
    }
    held[id] = !is_stream(lane) || held_tail[operation.lane] != never ||
               std::ranges::any_of(operation.after, [&](OperationId other) {
                 return operation.kind != Kind::wait || held[other];
               });
    if (held[id]) held_tail[operation.lane] = id;
  }
  return held;
}

std::vector<std::vector<OperationId>> predecessors(const Trace& trace) {
  const std::vector<bool> held = detail::deferred(trace);
  std::vector<std::vector<OperationId>> result(trace.operations.size());
  // The last operation so far of each lane, and the last one that held the issuer.
  std::vector<std::optional<OperationId>> tail(trace.lanes.size());
  std::optional<OperationId> issuer;
  for (OperationId id = 0; id < result.size(); ++id) {
    const Operation& operation = trace.operations[id];
    const Lane& lane = trace.lanes[operation.lane];
    const auto previous = tail[operation.lane];
    auto& before = result[id];
    before = operation.after;
    if (previous) before.push_back(*previous);
    // If `issuer` is older than `previous`, then `previous` follows it already, and so does this
    // one.
    if (issuer > previous) before.push_back(*issuer);
    if (synchronises_implicitly(operation, lane)) {
      for (std::size_t other = 0; other < tail.size(); ++other) {
        // In the same way, `previous` has waited for what the other stream had been given before
        // it.
        const bool known = is_stream(lane.kind) && tail[other] < previous;
        if (tail[other] && !known && waits_for_lane(operation, lane, trace.lanes[other])) {
          before.push_back(*tail[other]);
        }
      }
    }
    std::ranges::sort(before);
    before.erase(std::unique(before.begin(), before.end()), before.end());

    if (lane.kind != Lane::Kind::workers) tail[operation.lane] = id;
    if (holds_issuer(trace, held, id)) issuer = id;
  }
  return result;
}

// A table of all pairs would grow with the square of the trace. Two things keep this small.
//
// Once the issuer has waited for an operation, that one and all its ancestors are *settled*: they
// come before everything that is issued from then on. One number for each operation says when.
//
// For the ancestors that are not yet settled, each operation has a vector clock. The operations are
// split into *chains*, within which each follows the one before. The latest ancestor on a chain
// then stands for all earlier ones, so the clock needs one entry for each chain that is still in
// flight.
HappensBefore::HappensBefore(const Trace& trace)
    : seen_by_issuer_(trace.operations.size(), never),
      chain_(trace.operations.size()),
      clock_(trace.operations.size()) {
  const auto before = predecessors(trace);
  const std::vector<bool> held = detail::deferred(trace);
  // Each lane is a chain, but for the workers' lane, which has no order. Its operations form
  // further chains, and `tail` has the last operation of each of those.
  std::vector<OperationId> tail(trace.lanes.size(), never);
  std::vector<OperationId> found;
  for (OperationId id = 0; id < before.size(); ++id) {
    if (holds_issuer(trace, held, id)) {
      // Settle this operation and its ancestors. Each is settled only once, so all these walks
      // together are linear.
      seen_by_issuer_[id] = id + 1;
      for (found = before[id]; !found.empty();) {
        const OperationId ancestor = found.back();
        found.pop_back();
        if (seen_by_issuer_[ancestor] != never) continue;
        seen_by_issuer_[ancestor] = id;
        found.insert(found.end(), before[ancestor].begin(), before[ancestor].end());
      }
    }

    // The clock: the parents and their clocks, less what is settled, and the latest of each chain.
    found.clear();
    for (const OperationId parent : before[id]) {
      if (settled(parent, id)) continue;
      found.push_back(parent);
      found.insert(found.end(), clock_[parent].begin(), clock_[parent].end());
    }
    std::erase_if(found, [&](OperationId other) { return settled(other, id); });
    std::ranges::sort(found, {},
                      [&](OperationId other) { return std::pair(chain_[other], ~other); });
    const auto older = std::ranges::unique(found, {}, [&](OperationId o) { return chain_[o]; });
    clock_[id].assign(found.begin(), older.begin());

    chain_[id] = trace.operations[id].lane;
    if (trace.lanes[chain_[id]].kind == Lane::Kind::workers) {
      // It continues a chain that ends in one of its ancestors, or else starts a new one.
      const auto link = std::ranges::find_if(
          clock_[id], [&](OperationId other) { return tail[chain_[other]] == other; });
      if (link == clock_[id].end()) {
        chain_[id] = static_cast<std::uint32_t>(tail.size());
        tail.push_back(id);
      } else {
        chain_[id] = chain_[*link];
        tail[chain_[id]] = id;
      }
    }
  }
}

bool HappensBefore::operator()(OperationId first, OperationId second) const {
  if (first >= second) return false;
  const auto& clock = clock_.at(second);
  if (settled(first, second)) return true;
  const auto latest = std::ranges::lower_bound(clock, chain_[first], {},
                                               [&](OperationId other) { return chain_[other]; });
  return latest != clock.end() && chain_[*latest] == chain_[first] && *latest >= first;
}

}  // namespace sluice
