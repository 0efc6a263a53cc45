#include "capture/kernel_accesses.hpp"

#include <algorithm>
#include <set>

#include <sluice/trace/order.hpp>

namespace sluice::capture {
namespace {

bool points_to_const(const std::string& type) {
  return type.ends_with("const*") || type.ends_with("const volatile*");
}

bool are_alike(const Call& a, const Call& b) {
  return a.kernel == b.kernel && a.arguments == b.arguments;
}

}  // namespace

std::vector<TracedAccess> KernelAccesses::guess(OperationId id, const Call& call,
                                                const std::vector<std::string>& parameters,
                                                const Allocations& allocations) {
  // With no types to go by, any argument that points into an allocation is taken for a pointer.
  const bool typed = parameters.size() == call.arguments.size();
  std::vector<TracedAccess> accesses;
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    const std::uint64_t pointer = call.arguments[i];
    const auto* const allocation = allocations.find(pointer);
    if (allocation == nullptr || (typed && !parameters[i].ends_with('*'))) continue;
    const bool may_end_a_range = i > 0 && (!typed || parameters[i - 1] == parameters[i]) &&
                                 call.arguments[i - 1] < pointer &&
                                 allocations.find(call.arguments[i - 1]) == allocation;
    if (may_end_a_range) continue;
    accesses.push_back(allocations.access(pointer, 1, !typed || !points_to_const(parameters[i])));
    accesses.back().guessed = true;
    auto& launches = launches_[accesses.back().address];
    if (launches.empty() || launches.back().id != id) launches.push_back({id, &call});
  }
  return accesses;
}

void KernelAccesses::drop_base_addresses(Trace& trace) const {
  // Where a copy starts and no kernel points, some kernel must get there by an offset.
  std::set<std::uint64_t> reached_by_offset;
  for (const Operation& operation : trace.operations) {
    for (const TracedAccess& access : operation.accesses) {
      if (access.buffer && !launches_.contains(access.address))
        reached_by_offset.insert(access.address);
    }
  }

  const HappensBefore precedes(trace);
  const auto is_base = [&](const TracedAccess& guess) {
    const std::vector<Launch>& launches = launches_.at(guess.address);
    const TracedBuffer& buffer = trace.buffers[*guess.buffer];
    const auto next = reached_by_offset.upper_bound(guess.address);
    const bool has_offsets =
        next != reached_by_offset.end() && *next - buffer.address < buffer.bytes;
    // Launches that differ, and that either run in no fixed order or have offsets to reach.
    const auto share_a_base = [&](const Launch& a, const Launch& b) {
      return !are_alike(*a.call, *b.call) && (has_offsets || !precedes(a.id, b.id));
    };
    if (std::ranges::adjacent_find(launches, share_a_base) != launches.end()) return true;
    // Or an argument that is one of those offsets, in values of any common size.
    return std::ranges::any_of(launches.front().call->arguments, [&](std::uint64_t offset) {
      return std::ranges::any_of(
          std::initializer_list<std::uint64_t>{1, 2, 4, 8, 16}, [&](auto size) {
            return offset != 0 && offset < buffer.bytes &&
                   reached_by_offset.contains(guess.address + offset * size) && has_offsets;
          });
    });
  };

  std::map<std::uint64_t, bool> verdicts;
  for (Operation& operation : trace.operations) {
    std::erase_if(operation.accesses, [&](const TracedAccess& access) {
      if (!access.guessed) return false;
      const auto [verdict, is_new] = verdicts.try_emplace(access.address);
      if (is_new) verdict->second = is_base(access);
      return verdict->second;
    });
  }
}

}  // namespace sluice::capture
