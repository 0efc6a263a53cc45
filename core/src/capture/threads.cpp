#include "capture/threads.hpp"

#include <algorithm>

namespace sluice::capture {

std::map<std::uint64_t, std::uint64_t> threads_taking_turns(const std::vector<Call>& calls) {
  // This bounds the search where very many threads run at once.
  constexpr std::size_t most_groups = 16;
  struct Group {
    std::uint64_t first_thread;
    /// The start of each call, by its end.
    std::map<double, double> calls{};

    bool is_in_call(const Interval& time) const {
      const auto next = calls.upper_bound(time.start);
      return next != calls.end() && next->second < time.end;
    }
  };

  std::map<std::uint64_t, std::vector<Interval>> calls_of;
  for (const Call& call : calls) calls_of[call.thread].push_back(call.time);
  std::vector<Group> groups;
  std::map<std::uint64_t, std::uint64_t> first_of;
  for (const auto& [thread, times] : calls_of) {
    auto group = std::ranges::find_if(groups, [&own = times](const Group& one) {
      return std::ranges::none_of(own, [&](const Interval& time) { return one.is_in_call(time); });
    });
    first_of[thread] = group != groups.end() ? group->first_thread : thread;
    // No thread is compared with the last one, which is most programs' only one.
    if (first_of.size() == calls_of.size()) break;
    if (group == groups.end()) {
      if (groups.size() == most_groups) continue;
      group = groups.insert(group, {thread});
    }
    for (const Interval& time : times) group->calls.emplace(time.end, time.start);
  }
  return first_of;
}

}  // namespace sluice::capture
