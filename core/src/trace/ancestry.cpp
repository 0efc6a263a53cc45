// A table of all pairs of operations would grow with the square of the trace. Three things keep
// this one small.
//
// Once the issuer has waited for an operation, that one and all its ancestors are *settled*: they
// come before everything that is issued from then on. One number for each operation says when.
//
// For the ancestors that are not yet settled, each operation has a vector clock. The operations are
// split into *chains*, within which each follows the one before. The latest ancestor on a chain
// then stands for all earlier ones, so the clock needs one entry for each chain that is still in
// flight.
//
// An operation that waits for thousands of unordered tasks has a clock of thousands of entries.
// Its descendants do not copy such a wide clock: they name that operation and *share* its clock. A
// shared clock may share another in turn, but only one that is over twice as wide, so a query looks
// at few clocks.

#include "trace/ancestry.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include <sluice/trace/order.hpp>

#include "trace/deferred.hpp"

namespace sluice::detail {
namespace {

/// A clock of more entries is shared, and not copied.
constexpr std::size_t widest_copied_clock = 16;

}  // namespace

Ancestry::Ancestry(const Trace& trace)
    : seen_by_issuer_(trace.operations.size(), no_operation),
      chain_(trace.operations.size()),
      clocks_(trace.operations.size()) {
  const auto parents = predecessors(trace);
  const std::vector<bool> held = deferred(trace);

  // A lane stays on one chain from its first operation to its last. After that the chain is free,
  // and a lane that starts later may continue it. The workers' lane has no order, so each of its
  // operations is treated as a lane of its own.
  std::vector<OperationId> last_of_lane(trace.lanes.size());
  for (OperationId id = 0; id < parents.size(); ++id) last_of_lane[trace.operations[id].lane] = id;
  std::vector<OperationId> previous_on_lane(trace.lanes.size(), no_operation);
  std::vector<bool> ends_free_chain(parents.size());
  std::uint32_t chains = 0;

  for (OperationId id = 0; id < parents.size(); ++id) {
    if (holds_issuer(trace, held, id)) settle(id, parents);
    clocks_[id] = merge_clocks(id, parents[id]);

    const std::uint32_t lane = trace.operations[id].lane;
    const auto& ancestors = clocks_[id].latest;
    const auto free = std::ranges::find_if(
        ancestors, [&](OperationId other) -> bool { return ends_free_chain[other]; });
    if (previous_on_lane[lane] != no_operation) {
      chain_[id] = chain_[previous_on_lane[lane]];
    } else if (free != ancestors.end()) {
      chain_[id] = chain_[*free];
      ends_free_chain[*free] = false;
    } else {
      chain_[id] = chains++;
    }
    const bool on_workers = trace.lanes[lane].kind == Lane::Kind::workers;
    if (!on_workers) previous_on_lane[lane] = id;
    ends_free_chain[id] = on_workers || id == last_of_lane[lane];
  }
}

/// Each operation is settled only once, so all these walks together are linear.
void Ancestry::settle(OperationId wait, const std::vector<std::vector<OperationId>>& parents) {
  seen_by_issuer_[wait] = wait + 1;
  for (std::vector<OperationId> found = parents[wait]; !found.empty(); ++steps_) {
    const OperationId ancestor = found.back();
    found.pop_back();
    if (seen_by_issuer_[ancestor] != no_operation) continue;
    seen_by_issuer_[ancestor] = wait;
    found.insert(found.end(), parents[ancestor].begin(), parents[ancestor].end());
  }
}

Ancestry::Clock Ancestry::merge_clocks(OperationId id,
                                       const std::vector<OperationId>& parents) const {
  Clock clock;
  const auto in_flight = [&](OperationId other) {
    return other != no_operation && !settled(other, id);
  };
  // Copies the entries of an operation's clock, and returns the operation whose clock that shares.
  const auto copy_clock = [&](OperationId of) {
    clock.latest.insert(clock.latest.end(), clocks_[of].latest.begin(), clocks_[of].latest.end());
    return clocks_[of].shared;
  };

  // Take the parents and their narrow clocks, and note which operations have the wide ones.
  std::vector<OperationId> wide;
  for (const OperationId parent : parents) {
    ++steps_;
    if (!in_flight(parent)) continue;
    clock.latest.push_back(parent);
    const bool is_wide = clocks_[parent].latest.size() > widest_copied_clock;
    const OperationId owner = is_wide ? parent : copy_clock(parent);
    if (in_flight(owner)) wide.push_back(owner);
  }

  // Share the latest wide clock. Any other must be copied, unless the shared one includes it.
  std::ranges::sort(wide, std::greater{});
  wide.erase(std::unique(wide.begin(), wide.end()), wide.end());
  if (!wide.empty()) clock.shared = wide.front();
  for (OperationId owner : wide) {
    while (in_flight(owner) && owner != clock.shared && !precedes(owner, clock.shared))
      owner = copy_clock(owner);
  }
  keep_latest_of_each_chain(clock.latest, id);

  // If this clock has become wide itself, it absorbs those that are not much wider.
  while (clock.latest.size() > widest_copied_clock && in_flight(clock.shared) &&
         clocks_[clock.shared].latest.size() <= 2 * clock.latest.size()) {
    clock.shared = copy_clock(clock.shared);
    keep_latest_of_each_chain(clock.latest, id);
  }
  clock.latest.shrink_to_fit();
  return clock;
}

/// Also drops what is settled by `now`, and sorts by chain.
void Ancestry::keep_latest_of_each_chain(std::vector<OperationId>& operations,
                                         OperationId now) const {
  steps_ += operations.size();
  std::erase_if(operations, [&](OperationId other) { return settled(other, now); });
  std::ranges::sort(operations, {},
                    [&](OperationId other) { return std::pair(chain_[other], ~other); });
  const auto older =
      std::ranges::unique(operations, {}, [&](OperationId other) { return chain_[other]; });
  operations.erase(older.begin(), older.end());
}

/// Looks at the clock's own entries, and not at the clock that it shares.
bool Ancestry::covers(const Clock& clock, OperationId operation) const {
  const auto entry = std::ranges::lower_bound(clock.latest, chain_[operation], {},
                                              [&](OperationId other) { return chain_[other]; });
  return entry != clock.latest.end() && chain_[*entry] == chain_[operation] && *entry >= operation;
}

bool Ancestry::precedes(OperationId first, OperationId second) const {
  if (first >= second) return false;
  const Clock* clock = &clocks_.at(second);
  if (settled(first, second)) return true;
  for (; !covers(*clock, first); clock = &clocks_[clock->shared]) {
    if (clock->shared == no_operation) return false;
  }
  return true;
}

bool Ancestry::condense(std::vector<OperationId>& operations, OperationId now) const {
  // The owner of a shared clock stands for all operations in that clock. The oldest such owner is
  // the best, since the most operations follow it.
  for (OperationId& operation : operations) {
    const OperationId original = operation;
    for (OperationId owner = clocks_[now].shared; owner != no_operation;
         owner = clocks_[owner].shared) {
      if (covers(clocks_[owner], original)) operation = owner;
    }
  }
  keep_latest_of_each_chain(operations, now);
  return std::ranges::all_of(operations, [&](OperationId other) { return precedes(other, now); });
}

}  // namespace sluice::detail
