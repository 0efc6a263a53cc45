#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include <sluice/trace/trace.hpp>

namespace sluice::detail {

/// Stands for no operation, and is later than every real one.
constexpr OperationId no_operation = std::numeric_limits<OperationId>::max();

/// Which operations of a trace end before which others start, in every legal order. An *ancestor*
/// of an operation is one from which a path of `predecessors` leads to it.
class Ancestry {
 public:
  /// Keeps no reference to the trace. Throws `InputError` for a malformed one.
  explicit Ancestry(const Trace& trace);

  /// Whether `first` is an ancestor of `second`.
  bool precedes(OperationId first, OperationId second) const;

  /// Shortens `operations`, in such a way that if all of the shorter list precede `now` or a later
  /// operation, then so do all of the original list. Returns whether they all precede `now`.
  bool condense(std::vector<OperationId>& operations, OperationId now) const;

  /// How many operations it has handled so far, in building and in answering. It is a measure of
  /// the work that does not depend on the machine. `precedes` is not counted, so that several
  /// threads may call it.
  std::uint64_t steps() const { return steps_; }

 private:
  /// The unsettled ancestors of one operation.
  struct Clock {
    /// The latest on each chain, sorted by chain.
    std::vector<OperationId> latest;
    /// An ancestor whose clock counts as part of this one.
    OperationId shared = no_operation;
  };

  bool settled(OperationId first, OperationId second) const {
    return seen_by_issuer_[first] <= second;
  }
  bool covers(const Clock& clock, OperationId operation) const;
  void keep_latest_of_each_chain(std::vector<OperationId>& operations, OperationId now) const;
  void settle(OperationId wait, const std::vector<std::vector<OperationId>>& parents);
  Clock merge_clocks(OperationId id, const std::vector<OperationId>& parents) const;

  /// For each operation, the id of the first operation to be issued once the issuer knows that this
  /// one has ended. From then on this one is *settled*.
  std::vector<OperationId> seen_by_issuer_;
  /// For each operation, its *chain*: a group of operations in which each follows the one before.
  std::vector<std::uint32_t> chain_;
  std::vector<Clock> clocks_;
  mutable std::uint64_t steps_ = 0;
};

}  // namespace sluice::detail
