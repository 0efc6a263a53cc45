#include <sluice/trace/races.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include <sluice/error.hpp>
#include <sluice/trace/order.hpp>

#include "trace/access_history.hpp"
#include "trace/ancestry.hpp"
#include "trace/deferred.hpp"
#include "trace/race_search.hpp"

namespace sluice {
namespace {

class Checker {
 public:
  explicit Checker(const Trace& trace)
      : trace_(trace),
        ancestry_(trace),
        history_(trace, ancestry_),
        deferred_(detail::deferred(trace)),
        last_wait_(trace.lanes.size()) {}

  detail::RaceSearch run() && {
    for (OperationId id = 0; id < trace_.operations.size(); ++id) {
      const Operation& operation = trace_.operations[id];
      if (operation.kind == Operation::Kind::wait || operation.kind == Operation::Kind::host_wait) {
        last_wait_[operation.lane] = id;
      }
      reported_.clear();
      for (const TracedAccess& access : operation.accesses) visit(id, access);
    }
    return {std::move(races_), ancestry_.steps() + history_.steps()};
  }

 private:
  using Conflict = detail::AccessHistory::Conflict;

  void visit(OperationId id, const TracedAccess& access) {
    for (const Conflict& conflict : history_.conflicts(id, access)) report(conflict, id, access);
    // CUDA has read a pageable source by the time the call returns.
    const bool read_lasts = !is_pageable_copy(trace_.operations[id]) || deferred_[id] ||
                            trace_.operations[id].kind != Operation::Kind::upload;
    if (access.writes || read_lasts) history_.add(id, access);
  }

  /// One race for each pair of operations: the first run of bytes that they share.
  void report(const Conflict& conflict, OperationId later, const TracedAccess& access) {
    const auto hazard = !access.writes            ? Race::Hazard::read_after_write
                        : conflict.earlier_writes ? Race::Hazard::write_after_write
                                                  : Race::Hazard::write_after_read;
    const auto [entry, is_new] =
        reported_.try_emplace(conflict.earlier, Reported{races_.size(), conflict.address});
    if (is_new) {
      const TracedBuffer* const buffer = buffer_of(later, access, conflict.address);
      races_.push_back({.hazard = hazard,
                        .earlier = side(conflict.earlier),
                        .later = side(later),
                        .buffer = buffer ? buffer->name : "",
                        .offset = conflict.address - (buffer ? buffer->address : 0),
                        .bytes = conflict.bytes,
                        .early_wait = early_wait(conflict.earlier, later),
                        .certain = !guesses(conflict.earlier) && !guesses(later),
                        .captured = trace_.captured});
      return;
    }
    const auto [index, address] = entry->second;
    Race& race = races_[index];
    const bool continues = conflict.address > address && conflict.address - address == race.bytes;
    if (continues && race.hazard == hazard) race.bytes += conflict.bytes;
  }

  bool guesses(OperationId id) const {
    const auto& accesses = trace_.operations[id].accesses;
    return std::ranges::any_of(accesses, &TracedAccess::guessed);
  }

  /// The buffer that the access names. Null if it names none, or one that starts after `address`.
  const TracedBuffer* buffer_of(OperationId id, const TracedAccess& access,
                                std::uint64_t address) const {
    if (!access.buffer) return nullptr;
    if (*access.buffer >= trace_.buffers.size()) {
      throw InputError(
          fmt::format("operation {} touches buffer {}, but the trace has {}; add the buffer", id,
                      *access.buffer, trace_.buffers.size()));
    }
    const TracedBuffer& buffer = trace_.buffers[*access.buffer];
    return buffer.address <= address ? &buffer : nullptr;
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
            operation.where,
            site_of(operation)};
  }

  struct Reported {
    std::size_t index;
    std::uint64_t address;
  };

  const Trace& trace_;
  detail::Ancestry ancestry_;
  detail::AccessHistory history_;
  std::vector<bool> deferred_;
  std::vector<std::optional<OperationId>> last_wait_;
  /// The races of the operation in hand, by their earlier operation.
  std::map<OperationId, Reported> reported_;
  std::vector<Race> races_;
};

}  // namespace

detail::RaceSearch detail::search_for_races(const Trace& trace) { return Checker(trace).run(); }

std::vector<Race> find_races(const Trace& trace) { return detail::search_for_races(trace).races; }

}  // namespace sluice
