#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include <sluice/trace/trace.hpp>

#include "trace/ancestry.hpp"

namespace sluice::detail {

/// For every byte that a trace touches, its last write so far and the reads since. Give it the
/// trace's accesses in program order. An access that passes the last address ends there.
class AccessHistory {
 public:
  /// Bytes that an earlier operation touched, with nothing to order it before the access in hand.
  struct Conflict {
    std::uint64_t address = 0;
    std::uint64_t bytes = 0;
    OperationId earlier = 0;
    bool earlier_writes = false;
  };

  /// Borrows `ancestry`, which is that of `trace`.
  AccessHistory(const Trace& trace, const Ancestry& ancestry);
  AccessHistory(const AccessHistory&) = delete;
  AccessHistory& operator=(const AccessHistory&) = delete;
  ~AccessHistory();

  /// The conflicts of an access of operation `id`: by address, then writes before reads, then in
  /// program order.
  std::vector<Conflict> conflicts(OperationId id, const TracedAccess& access);
  void add(OperationId id, const TracedAccess& access);

  /// How many parts of the history it has visited so far.
  std::uint64_t steps() const { return steps_; }

 private:
  struct Node;
  struct Readers;
  struct Search;
  using SharedReaders = std::shared_ptr<Readers>;

  /// The segments from `first` up to `end`.
  struct Segments {
    std::size_t first = 0;
    std::size_t end = 0;

    Segments half(int which) const;
    Segments shared_with(Segments other) const;
    bool empty() const { return first >= end; }
    bool operator==(const Segments&) const = default;
  };

  Segments segments_of(const TracedAccess& access) const;
  void note(Search& search, Segments where, OperationId earlier, bool earlier_writes) const;
  void find_writers(Search& search, Node& node, Segments spanned);
  void find_readers(Search& search, Node& node, Segments spanned);
  void find_readers(Search& search, Readers& readers, Segments where);
  SharedReaders join(SharedReaders older, SharedReaders newer);
  void add_read(const SharedReaders& reader, Segments read, Node& node, Segments spanned);
  void add_write(OperationId writer, Segments written, Node& node, Segments spanned);

  const Ancestry& ancestry_;
  /// The first address of each segment. The last segment ends with the address space.
  std::vector<std::uint64_t> starts_;
  std::unique_ptr<Node> root_;
  std::uint64_t steps_ = 0;
};

}  // namespace sluice::detail
