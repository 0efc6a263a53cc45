#include <sluice/trace/races.hpp>

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include <sluice/trace/order.hpp>

#include "trace/deferred.hpp"

namespace sluice {
namespace {

/// The last write of a run of bytes, and the reads since. The run goes from its key in `memory_` up
/// to the next key.
struct History {
  std::optional<OperationId> writer;
  std::vector<OperationId> readers;
};

class Checker {
 public:
  explicit Checker(const Trace& trace)
      : trace_(trace),
        ordered_(trace),
        deferred_(detail::deferred(trace)),
        last_wait_(trace.lanes.size()) {}

  std::vector<Race> run() && {
    for (OperationId id = 0; id < trace_.operations.size(); ++id) {
      const Operation& operation = trace_.operations[id];
      if (operation.kind == Operation::Kind::wait || operation.kind == Operation::Kind::host_wait) {
        last_wait_[operation.lane] = id;
      }
      reported_.clear();
      for (const TracedAccess& access : operation.accesses) visit(id, access);
    }
    return std::move(races_);
  }

 private:
  using Histories = std::map<std::uint64_t, History>;

  Histories::iterator split(std::uint64_t address) {
    const auto holder = std::prev(memory_.upper_bound(address));
    return memory_.try_emplace(holder, address, holder->second);
  }

  void visit(OperationId id, const TracedAccess& access) {
    if (access.bytes == 0) return;
    const auto first = split(access.address);
    const auto last = split(access.address + access.bytes);
    // CUDA has read a pageable source by the time the call returns.
    const bool read_lasts = !is_pageable_copy(trace_.operations[id]) || deferred_[id] ||
                            trace_.operations[id].kind != Operation::Kind::upload;
    for (auto run = first; run != last; ++run) {
      auto& [writer, readers] = run->second;
      const auto check = [&](OperationId other, Race::Hazard hazard) {
        if (other == id || ordered_(other, id)) return;
        report(hazard, other, id, access, run->first, std::next(run)->first);
      };
      if (access.writes) {
        if (writer) check(*writer, Race::Hazard::write_after_write);
        for (const OperationId reader : readers) check(reader, Race::Hazard::write_after_read);
      } else {
        if (writer) check(*writer, Race::Hazard::read_after_write);
        if (read_lasts) add_reader(readers, id);
      }
    }
    if (access.writes) {
      first->second = {.writer = id, .readers = {}};
      memory_.erase(std::next(first), last);
    }
  }

  /// A read replaces the earlier reads that it is ordered after, since a write that follows it
  /// follows them too. Pruning only when the vector is about to grow keeps the cost constant also
  /// where no read follows another.
  void add_reader(std::vector<OperationId>& readers, OperationId id) const {
    if (readers.size() == readers.capacity()) {
      std::erase_if(readers, [&](OperationId other) { return ordered_(other, id); });
      readers.reserve(2 * readers.size());
    }
    readers.push_back(id);
  }

  /// One race for each pair of operations: the first run of bytes that they share.
  void report(Race::Hazard hazard, OperationId earlier, OperationId later,
              const TracedAccess& access, std::uint64_t first, std::uint64_t last) {
    const TracedBuffer* buffer = access.buffer ? &trace_.buffers.at(*access.buffer) : nullptr;
    const auto [entry, is_new] = reported_.try_emplace(earlier, Reported{races_.size(), last});
    if (is_new) {
      races_.push_back({.hazard = hazard,
                        .earlier = side(earlier),
                        .later = side(later),
                        .buffer = buffer ? buffer->name : "",
                        .offset = buffer ? first - buffer->address : first,
                        .bytes = last - first,
                        .early_wait = early_wait(earlier, later)});
    } else if (auto& [index, end] = entry->second; end == first && races_[index].hazard == hazard) {
      races_[index].bytes += last - first;
      end = last;
    }
  }

  std::optional<Race::Side> early_wait(OperationId earlier, OperationId later) const {
    const auto wait = last_wait_[trace_.operations[later].lane];
    if (wait <= earlier) return {};
    const auto recorded_before = [&](OperationId other) {
      return trace_.operations[other].kind == Operation::Kind::record &&
             trace_.operations[other].lane == trace_.operations[earlier].lane;
    };
    if (!std::ranges::all_of(trace_.operations[*wait].after, recorded_before)) return {};
    return side(*wait);
  }

  Race::Side side(OperationId id) const {
    const Operation& operation = trace_.operations[id];
    return {id,
            operation.kind,
            operation.name,
            operation.chunk,
            trace_.lanes[operation.lane],
            operation.where};
  }

  struct Reported {
    std::size_t index;
    std::uint64_t end;
  };

  const Trace& trace_;
  HappensBefore ordered_;
  std::vector<bool> deferred_;
  std::vector<std::optional<OperationId>> last_wait_;
  Histories memory_{{0, {}}};
  /// The races of the operation in hand, by their earlier operation.
  std::map<OperationId, Reported> reported_;
  std::vector<Race> races_;
};

}  // namespace

std::vector<Race> find_races(const Trace& trace) { return Checker(trace).run(); }

}  // namespace sluice
