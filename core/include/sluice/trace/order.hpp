#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include <sluice/trace/trace.hpp>

namespace sluice {

namespace detail {
class Ancestry;
}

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

/// A copy whose call lasts until the copy has ended.
inline bool blocks_in_call(const Operation& operation) {
  return is_pageable_copy(operation) && !operation.returns_early;
}

/// For each operation, in rising order, those that must end before it starts: the one before it on
/// its lane, its `after`, the last that the issuer waited for, and those that CUDA adds for the
/// default stream, a device-wide wait and a release. Throws `InputError` for a malformed trace.
std::vector<std::vector<OperationId>> predecessors(const Trace& trace);

/// The transitive closure of `predecessors`. Its size grows with the operations, and at worst with
/// the operations times how many are in flight together.
class HappensBefore {
 public:
  /// Keeps no reference to the trace. Throws as `predecessors` does.
  explicit HappensBefore(const Trace& trace);

  /// Whether `first` ends before `second` starts in every legal order.
  bool operator()(OperationId first, OperationId second) const;

 private:
  std::shared_ptr<const detail::Ancestry> ancestry_;
};

}  // namespace sluice
