#include "graph/dependency_tracker.hpp"

#include <algorithm>
#include <functional>

namespace sluice::detail {

DependencyTracker::Ranges::iterator DependencyTracker::cut_at(std::uintptr_t address) {
  const auto next = ranges_.lower_bound(address);
  if (next == ranges_.begin() || std::prev(next)->second.end <= address) return next;
  Range& before = std::prev(next)->second;
  const auto rest = ranges_.emplace_hint(next, address, before);
  before.end = address;
  return rest;
}

std::vector<TaskId> DependencyTracker::add(TaskId task, const Accesses& accesses) {
  std::vector<TaskId> earlier;
  for (const Access& access : accesses) {
    if (access.bytes == 0) continue;
    const auto begin = reinterpret_cast<std::uintptr_t>(access.data);
    const std::uintptr_t end = begin + std::min<std::uint64_t>(access.bytes, UINTPTR_MAX - begin);
    cut_at(end);
    auto next = cut_at(begin);
    // Each range now lies wholly inside the access or wholly outside it.
    for (std::uintptr_t at = begin; at < end; ++looks_) {
      if (next == ranges_.end() || next->first > at) {
        const std::uintptr_t gap_end = next == ranges_.end() ? end : std::min(next->first, end);
        next = ranges_.emplace_hint(next, at, Range{gap_end});
      }
      Range& range = next->second;
      at = range.end;
      if (range.writer) earlier.push_back(*range.writer);
      if (access.writes) {
        earlier.insert(earlier.end(), range.readers.begin(), range.readers.end());
        next = ranges_.erase(next);
      } else {
        range.readers.push_back(task);
        ++next;
      }
    }
    if (access.writes) ranges_.emplace_hint(next, begin, Range{end, task});
  }
  std::erase(earlier, task);
  std::ranges::sort(earlier, std::greater{});
  earlier.erase(std::unique(earlier.begin(), earlier.end()), earlier.end());
  return earlier;
}

void DependencyTracker::forget(TaskId end) {
  for (auto next = ranges_.begin(); next != ranges_.end(); ++looks_) {
    Range& range = next->second;
    if (range.writer < end) range.writer.reset();
    range.readers.erase(range.readers.begin(), std::ranges::lower_bound(range.readers, end));
    next = !range.writer && range.readers.empty() ? ranges_.erase(next) : std::next(next);
  }
}

}  // namespace sluice::detail
