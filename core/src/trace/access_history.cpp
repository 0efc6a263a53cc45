// The ends of all accesses cut memory into *segments*. A plain list of the segments, each with its
// writer and its readers, would be quadratic where a thousand tasks each write a piece of an array
// and a thousand more each read all of it. So the segments are the leaves of a binary tree.
//
// An access is stored at the few nodes that span its segments exactly, and not at every leaf. A
// write drops all that lies below those nodes.
//
// A search need not visit every earlier access either. Each node remembers a *summary* of the
// writers below it: a short list of operations such that whatever follows all of them follows all
// those writers (`Ancestry::condense`). Each set of readers has a summary too. Where the operation
// in hand follows a summary, there is no conflict below. Otherwise the search goes down, finds the
// conflicts if there are any, and makes a new summary on its way back.

#include "trace/access_history.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <optional>
#include <tuple>
#include <utility>

namespace sluice::detail {
namespace {

using Summary = std::vector<OperationId>;

/// The address after the access. Unset if the access takes in the last address, or would pass it.
std::optional<std::uint64_t> address_after(const TracedAccess& access) {
  if (access.bytes > std::numeric_limits<std::uint64_t>::max() - access.address) return {};
  return access.address + access.bytes;
}

void append_to(Summary& summary, const Summary& more) {
  summary.insert(summary.end(), more.begin(), more.end());
}

}  // namespace

/// One operation that reads, or two such sets together. Its members never change, so that many
/// nodes can share it, and its summary with it.
struct AccessHistory::Readers {
  OperationId single = no_operation;
  SharedReaders older{};
  SharedReaders newer{};
  std::uint64_t size = 1;
  std::optional<Summary> summary{};
};

struct AccessHistory::Node {
  /// If set, the last writer of all its segments, whatever the nodes below say.
  OperationId writer = no_operation;
  /// They have read all its segments since those were last written. The nodes below may have more.
  SharedReaders readers{};
  /// Of the writers below, where `writer` is not set.
  std::optional<Summary> summary{};
  std::unique_ptr<std::array<Node, 2>> halves{};

  Node& half(int which) {
    if (!halves) halves = std::make_unique<std::array<Node, 2>>();
    return (*halves)[static_cast<std::size_t>(which)];
  }
};

struct AccessHistory::Search {
  OperationId id = 0;
  Segments touched{};
  std::vector<Conflict> found{};
};

AccessHistory::Segments AccessHistory::Segments::half(int which) const {
  const std::size_t middle = first + (end - first) / 2;
  return which == 0 ? Segments{first, middle} : Segments{middle, end};
}

AccessHistory::Segments AccessHistory::Segments::shared_with(Segments other) const {
  return {std::max(first, other.first), std::min(end, other.end)};
}

AccessHistory::AccessHistory(const Trace& trace, const Ancestry& ancestry)
    : ancestry_(ancestry), root_(std::make_unique<Node>()) {
  for (const Operation& operation : trace.operations) {
    for (const TracedAccess& access : operation.accesses) {
      starts_.push_back(access.address);
      if (const auto after = address_after(access)) starts_.push_back(*after);
    }
  }
  std::ranges::sort(starts_);
  starts_.erase(std::unique(starts_.begin(), starts_.end()), starts_.end());
}

AccessHistory::~AccessHistory() = default;

AccessHistory::Segments AccessHistory::segments_of(const TracedAccess& access) const {
  const auto index = [&](std::uint64_t address) {
    return static_cast<std::size_t>(std::ranges::lower_bound(starts_, address) - starts_.begin());
  };
  const auto after = address_after(access);
  return {index(access.address), after ? index(*after) : starts_.size()};
}

std::vector<AccessHistory::Conflict> AccessHistory::conflicts(OperationId id,
                                                              const TracedAccess& access) {
  Search search{id, segments_of(access)};
  find_writers(search, *root_, {0, starts_.size()});
  if (access.writes) find_readers(search, *root_, {0, starts_.size()});
  std::ranges::sort(search.found, {}, [](const Conflict& conflict) {
    return std::tuple(conflict.address, !conflict.earlier_writes, conflict.earlier);
  });
  return std::move(search.found);
}

/// Adds a conflict with an earlier access, unless the two are ordered.
void AccessHistory::note(Search& search, Segments where, OperationId earlier,
                         bool earlier_writes) const {
  if (earlier == search.id || ancestry_.precedes(earlier, search.id)) return;
  // The last segment ends at 2^64. That is 0 in 64 bits, which gives the right difference.
  const std::uint64_t end = where.end < starts_.size() ? starts_[where.end] : 0;
  const std::uint64_t address = starts_[where.first];
  search.found.push_back({address, end - address, earlier, earlier_writes});
}

void AccessHistory::find_writers(Search& search, Node& node, Segments spanned) {
  const Segments where = spanned.shared_with(search.touched);
  if (where.empty()) return;
  ++steps_;
  if (node.writer != no_operation) return note(search, where, node.writer, true);
  if (!node.halves) return;
  const bool whole = where == spanned;
  if (whole && node.summary && ancestry_.condense(*node.summary, search.id)) return;

  for (const int which : {0, 1}) find_writers(search, node.half(which), spanned.half(which));
  if (!whole) return;
  node.summary.emplace();
  for (const Node& half : *node.halves) {
    if (half.writer != no_operation) {
      node.summary->push_back(half.writer);
    } else if (half.halves) {
      append_to(*node.summary, *half.summary);
    }
  }
  ancestry_.condense(*node.summary, search.id);
}

/// Visits every node within the write. That costs no more than it did to make those nodes, since
/// the write then drops them.
void AccessHistory::find_readers(Search& search, Node& node, Segments spanned) {
  const Segments where = spanned.shared_with(search.touched);
  if (where.empty()) return;
  ++steps_;
  if (node.readers) find_readers(search, *node.readers, where);
  if (!node.halves) return;
  for (const int which : {0, 1}) find_readers(search, node.half(which), spanned.half(which));
}

void AccessHistory::find_readers(Search& search, Readers& readers, Segments where) {
  ++steps_;
  if (readers.single != no_operation) return note(search, where, readers.single, false);
  if (readers.summary && ancestry_.condense(*readers.summary, search.id)) return;

  readers.summary.emplace();
  for (Readers* const part : {readers.older.get(), readers.newer.get()}) {
    find_readers(search, *part, where);
    if (part->single != no_operation) {
      readers.summary->push_back(part->single);
    } else {
      append_to(*readers.summary, *part->summary);
    }
  }
  ancestry_.condense(*readers.summary, search.id);
}

/// Pairs up sets of about one size, as a binary counter carries, so that a set's depth is near the
/// logarithm of its size. A search for one racing reader among many then takes few steps.
AccessHistory::SharedReaders AccessHistory::join(SharedReaders older, SharedReaders newer) {
  if (!older) return newer;
  const auto pair = [&](const SharedReaders& first, const SharedReaders& second) {
    ++steps_;
    return std::make_shared<Readers>(
        Readers{.older = first, .newer = second, .size = first->size + second->size});
  };
  while (older->newer && older->newer->size < 2 * newer->size) {
    newer = pair(older->newer, newer);
    older = SharedReaders(older->older);
  }
  return pair(older, newer);
}

void AccessHistory::add(OperationId id, const TracedAccess& access) {
  const Segments all{0, starts_.size()};
  if (access.writes) return add_write(id, segments_of(access), *root_, all);
  add_read(std::make_shared<Readers>(Readers{.single = id}), segments_of(access), *root_, all);
}

void AccessHistory::add_read(const SharedReaders& reader, Segments read, Node& node,
                             Segments spanned) {
  const Segments where = spanned.shared_with(read);
  if (where.empty()) return;
  ++steps_;
  if (where == spanned) {
    node.readers = join(std::move(node.readers), reader);
    return;
  }
  for (const int which : {0, 1}) add_read(reader, read, node.half(which), spanned.half(which));
}

void AccessHistory::add_write(OperationId writer, Segments written, Node& node, Segments spanned) {
  const Segments where = spanned.shared_with(written);
  if (where.empty()) return;
  ++steps_;
  if (where == spanned) {
    node = {.writer = writer};
    return;
  }
  // What this node knows will no longer hold for all of it, so it hands that down to its halves.
  for (const int which : {0, 1}) {
    Node& half = node.half(which);
    if (node.writer != no_operation) half.writer = node.writer;
    if (node.readers) half.readers = join(std::move(half.readers), node.readers);
    add_write(writer, written, half, spanned.half(which));
  }
  node.writer = no_operation;
  node.readers.reset();
  node.summary.reset();
}

}  // namespace sluice::detail
