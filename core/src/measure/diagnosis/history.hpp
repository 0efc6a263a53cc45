#pragma once

#include <optional>
#include <vector>

#include <sluice/measure/diagnosis.hpp>

#include "model/costs.hpp"

namespace sluice::detail {

/// Why the time went: a cause, and the operation to name for it.
struct Blame {
  Cause cause;
  OperationId operation;
};

/// A timed trace, read for what each operation waited for.
class History {
 public:
  /// Either the time in which an operation ran, or the call that issued it.
  struct Step {
    OperationId id = 0;
    bool is_call = false;
  };

  /// What let a step begin.
  struct Link {
    Step step;
    double ms = 0;
    /// Set where the wait came from the schedule and not from the flow of data.
    std::optional<Blame> blame{};
  };

  /// An operation that another depends on, and that does work. A record or a wait is replaced by
  /// its own needs.
  struct Need {
    OperationId id = 0;
    bool by_default_stream = false;
  };

  History(Trace timed, const Profile& profile);

  /// With the queueing for an engine taken out of measured times.
  const Trace& trace() const { return trace_; }
  const Operation& operator[](OperationId id) const { return trace_.operations[id]; }
  const Profile& profile() const { return profile_; }
  bool on_issuer(OperationId id) const {
    return trace_.lanes[(*this)[id].lane].kind == Lane::Kind::issuer;
  }

  /// For each engine of each device, its operations in the order in which they ran.
  const std::vector<std::vector<OperationId>>& engines() const { return engines_; }
  std::optional<std::size_t> engine(OperationId id) const;

  const std::vector<Need>& needs(OperationId id) const { return needs_[id]; }
  /// Whether `id` waits for `other` only to take over its stream or buffers.
  bool reuses(OperationId id, OperationId other) const;
  bool takes_state(OperationId id, OperationId other) const;
  /// The cause to blame for a *stop*: an operation on the issuer's own lane, such as a wait or an
  /// allocation.
  Cause cause_of_stop(OperationId id) const;
  /// The time from which the operation was ready, so that only a shared hardware queue or a busy
  /// engine could hold it up. Infinite where every stream has a queue of its own.
  double queued_from(OperationId id) const;
  /// Delays up to this are the usual latencies.
  double slack_ms() const;
  /// A call that only enqueues returns well within this.
  double longest_call_ms() const;

  Interval span(Step step) const;
  /// The last thing that `step` waited for. A walk back by repeated calls always ends.
  std::optional<Link> before(Step step) const;

 private:
  void order_engines();
  void find_needs();
  void order_calls();
  bool on_workers(OperationId id) const {
    return trace_.lanes[(*this)[id].lane].kind == Lane::Kind::workers;
  }
  double issued(OperationId id) const;
  double earliest_start(OperationId id) const;
  /// Whether a stop only hands data on, from the one operation in flight to a later stage.
  bool hands_on(OperationId id) const;
  /// Whether its engine stood idle, or had room for it, while it was ready.
  bool passed_over(OperationId id) const;
  std::optional<Blame> blame_for(OperationId id, const Need& need) const;

  struct Neighbours {
    /// What came before it: on its engine, among the issuer's calls, and among the issuer's stops.
    std::optional<OperationId> on_engine, call, stop;
    /// The issuer's next call.
    std::optional<OperationId> next_call;
    /// How long its engine had been idle, in all, when it started.
    double idle_ms = 0;
    /// The first chunk that is issued after it.
    std::optional<std::uint64_t> next_chunk;
  };

  Trace trace_;
  const Profile& profile_;
  std::vector<std::vector<OperationId>> engines_;
  std::vector<std::vector<Need>> needs_;
  std::vector<Neighbours> neighbours_;
  /// The workers' operations, by their ends.
  std::vector<OperationId> pooled_;
  /// How many streams each device has.
  std::vector<int> streams_;
  /// The last operation that is neither a marker nor on the issuer.
  OperationId last_work_ = 0;
};

/// Data flows from uploads (0) through kernels (1) to downloads (2).
inline std::size_t stage_in_flow(const Operation& operation) {
  if (operation.kind == Operation::Kind::upload) return 0;
  return operation.kind == Operation::Kind::download ? 2 : 1;
}

/// Records and waits on a stream, which take no time of their own.
inline bool is_marker(const Operation& operation) {
  return operation.kind == Operation::Kind::record || operation.kind == Operation::Kind::wait;
}

}  // namespace sluice::detail
