// Which operations of a trace must end before which others start.
//
// A trace lists operations in the issuer's program order, and every edge points from an earlier one
// to a later one. So each function here is a single pass from first to last. `predecessors` gives
// the direct edges, by the rules in docs/model.md, and ancestry.cpp answers for any two operations
// whether a path of edges joins them.

#include <sluice/trace/order.hpp>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "trace/ancestry.hpp"
#include "trace/deferred.hpp"
#include "trace/well_formed.hpp"

namespace sluice {
namespace {

using Kind = Operation::Kind;

/// CUDA's implicit synchronisation: whether `operation` waits for all that `other` has been given.
bool waits_for_lane(const Operation& operation, const Lane& own, const Lane& other) {
  if (operation.kind == Kind::device_wait || operation.kind == Kind::release) {
    return is_stream(other.kind) && other.device == operation.device;
  }
  return other.device == own.device &&
         (other.kind == Lane::Kind::default_stream ||
          (other.kind == Lane::Kind::blocking_stream && own.kind == Lane::Kind::default_stream));
}

/// Finds the edges that CUDA adds of itself. A program may make a new stream for each piece of
/// work, so this looks only at the streams that have had work since the last wait of the same kind.
class ImplicitWaits {
 public:
  explicit ImplicitWaits(const Trace& trace) : trace_(trace) {}

  /// Adds those edges of operation `id` to `before`. `previous` is the one before it on its lane.
  void add(OperationId id, std::optional<OperationId> previous, std::vector<OperationId>& before) {
    const Operation& operation = trace_.operations[id];
    const Lane& lane = trace_.lanes[operation.lane];
    const bool device_wide = operation.kind == Kind::device_wait || operation.kind == Kind::release;
    const bool on_default = lane.kind == Lane::Kind::default_stream;

    // This operation follows `last_wait`, which has waited for all that came before that.
    std::optional<OperationId> last_wait;
    if (is_stream(lane.kind)) {
      last_wait = previous;
    } else if (device_wide && lane.kind == Lane::Kind::issuer) {
      last_wait = std::exchange(last_device_wait_[operation.device], id);
    }
    const auto wait_for = [&](const std::set<OperationId>& tails) {
      for (auto tail = tails.lower_bound(last_wait.value_or(0)); tail != tails.end(); ++tail) {
        if (waits_for_lane(operation, lane, trace_.lanes[trace_.operations[*tail].lane]))
          before.push_back(*tail);
      }
    };
    if (device_wide || on_default) wait_for(other_tails_);
    if (device_wide || on_default || lane.kind == Lane::Kind::blocking_stream)
      wait_for(default_tails_);

    if (!is_stream(lane.kind)) return;
    std::set<OperationId>& tails = on_default ? default_tails_ : other_tails_;
    if (previous) tails.erase(*previous);
    tails.insert(tails.end(), id);
  }

 private:
  const Trace& trace_;
  /// The last operation so far of each default stream, and of each other stream.
  std::set<OperationId> default_tails_;
  std::set<OperationId> other_tails_;
  /// By device.
  std::map<std::uint32_t, std::optional<OperationId>> last_device_wait_;
};

}  // namespace

// The issuer stands still for its own operations. It does so too for a download to pageable memory,
// unless the executor deferred that: its call was then made at some later, unknown point.
bool detail::holds_issuer(const Trace& trace, const std::vector<bool>& held, OperationId id) {
  const Operation& operation = trace.operations[id];
  return trace.lanes[operation.lane].kind == Lane::Kind::issuer ||
         (operation.kind == Kind::download && is_pageable_copy(operation) && !held[id]);
}

// The executor puts a task in the trace when it is submitted, but may make the call to CUDA later.
// It defers every host task, a task that waits for one, a wait for an event whose record is
// deferred, and whatever is behind any of those on the same stream. A stream is clear again once
// the issuer has waited for its last deferred operation, which `held_tail` remembers.
std::vector<bool> detail::deferred(const Trace& trace) {
  detail::check_well_formed(trace);
  std::vector<bool> held(trace.operations.size());
  std::vector<OperationId> held_tail(trace.lanes.size(), no_operation);
  for (OperationId id = 0; id < held.size(); ++id) {
    const Operation& operation = trace.operations[id];
    const Lane::Kind lane = trace.lanes[operation.lane].kind;
    if (lane == Lane::Kind::issuer) {
      for (const OperationId other : operation.after) {
        OperationId& tail = held_tail[trace.operations[other].lane];
        if (tail == other) tail = no_operation;
      }
      continue;
    }
    held[id] = !is_stream(lane) || held_tail[operation.lane] != no_operation ||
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
  ImplicitWaits implicit_waits(trace);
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
    implicit_waits.add(id, previous, before);
    std::ranges::sort(before);
    before.erase(std::unique(before.begin(), before.end()), before.end());

    if (lane.kind != Lane::Kind::workers) tail[operation.lane] = id;
    if (detail::holds_issuer(trace, held, id)) issuer = id;
  }
  return result;
}

HappensBefore::HappensBefore(const Trace& trace)
    : ancestry_(std::make_shared<const detail::Ancestry>(trace)) {}

bool HappensBefore::operator()(OperationId first, OperationId second) const {
  return ancestry_->precedes(first, second);
}

}  // namespace sluice
