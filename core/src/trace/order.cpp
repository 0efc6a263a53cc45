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

/// Whether all that follows in program order starts after it has ended.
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
  std::vector<std::optional<OperationId>> tail(trace.lanes.size());
  std::optional<OperationId> issuer;
  for (OperationId id = 0; id < result.size(); ++id) {
    const Operation& operation = trace.operations[id];
    const Lane& lane = trace.lanes[operation.lane];
    const auto previous = tail[operation.lane];
    auto& before = result[id];
    before = operation.after;
    if (previous) before.push_back(*previous);
    // What the issuer had waited for by then reaches this one through `previous`.
    if (issuer > previous) before.push_back(*issuer);
    if (synchronises_implicitly(operation, lane)) {
      for (std::size_t other = 0; other < tail.size(); ++other) {
        // Likewise what the other stream held when this stream last took its turn.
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

HappensBefore::HappensBefore(const Trace& trace)
    : seen_by_issuer_(trace.operations.size(), never),
      chain_(trace.operations.size()),
      clock_(trace.operations.size()) {
  const auto before = predecessors(trace);
  const std::vector<bool> held = detail::deferred(trace);
  // A lane is a chain. The workers' operations get further chains, whose last links are here.
  std::vector<OperationId> tail(trace.lanes.size(), never);
  std::vector<OperationId> found;
  for (OperationId id = 0; id < before.size(); ++id) {
    if (holds_issuer(trace, held, id)) {
      seen_by_issuer_[id] = id + 1;
      for (found = before[id]; !found.empty();) {
        const OperationId ancestor = found.back();
        found.pop_back();
        if (seen_by_issuer_[ancestor] != never) continue;
        seen_by_issuer_[ancestor] = id;
        found.insert(found.end(), before[ancestor].begin(), before[ancestor].end());
      }
    }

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
