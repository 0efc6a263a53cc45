#include "graph/dependency_tracker.hpp"

#include <algorithm>
#include <functional>

namespace sluice::detail {

std::vector<TaskId> DependencyTracker::add(TaskId task, const Accesses& accesses) {
  std::vector<TaskId> earlier;
  for (const Access& access : accesses) {
    if (access.bytes == 0) continue;
    const auto begin = reinterpret_cast<std::uintptr_t>(access.data);
    const Use now{begin, begin + access.bytes, task, access.writes};
    std::erase_if(uses_, [&](const Use& old) {
      if (old.end <= now.begin || now.end <= old.begin || !(old.writes || now.writes)) return false;
      if (old.task != task) earlier.push_back(old.task);
      // An old use that this write covers can be forgotten. Any later task that would clash with it
      // clashes with this write too, and this write already follows the old use.
      return now.writes && now.begin <= old.begin && old.end <= now.end;
    });
    uses_.push_back(now);
  }
  std::ranges::sort(earlier, std::greater{});
  earlier.erase(std::unique(earlier.begin(), earlier.end()), earlier.end());
  return earlier;
}

void DependencyTracker::forget(TaskId end) {
  std::erase_if(uses_, [&](const Use& use) { return use.task < end; });
}

}  // namespace sluice::detail
