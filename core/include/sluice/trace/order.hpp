#pragma once

#include <cstdint>
#include <vector>

#include <sluice/trace/trace.hpp>

namespace sluice {

/// Whether a lane is a stream, and not the issuer, a thread or the workers.
constexpr bool is_stream(Lane::Kind kind) {
  return kind == Lane::Kind::non_blocking_stream || kind == Lane::Kind::blocking_stream ||
         kind == Lane::Kind::default_stream;
}

/// An upload or download that CUDA stages itself, holding the issuer meanwhile.
inline bool is_pageable_copy(const Operation& operation) {
  return (operation.kind == Operation::Kind::upload ||
          operation.kind == Operation::Kind::download) &&
         operation.memory == Memory::pageable;
}

/// For each operation, in rising order, those that must end before it starts: the one before it on
/// its lane, its `after`, the last that the issuer waited for, and those that CUDA adds for the
/// default stream, a device-wide wait and a release. Throws `InputError` for a malformed trace.
std::vector<std::vector<OperationId>> predecessors(const Trace& trace);

/// The transitive closure of `predecessors`. Its size grows with the operations times how many
/// are in flight together.
class HappensBefore {
 public:
  /// Keeps no reference to the trace. Throws as `predecessors` does.
  explicit HappensBefore(const Trace& trace);

  /// Whether `first` ends before `second` starts in every legal order.
  bool operator()(OperationId first, OperationId second) const;

 private:
  bool settled(OperationId first, OperationId second) const {
    return seen_by_issuer_[first] <= second;
  }

  /// For each operation, the id of the first operation to be issued once the issuer knows that this
  /// one has ended. From then on this one is *settled*.
  std::vector<OperationId> seen_by_issuer_;
  /// For each operation, its *chain*: a group of operations in which each follows the one before.
  std::vector<std::uint32_t> chain_;
  /// For each operation, its latest unsettled ancestor on each chain, sorted by chain.
  std::vector<std::vector<OperationId>> clock_;
};

}  // namespace sluice
