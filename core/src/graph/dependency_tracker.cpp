#include "graph/dependency_tracker.hpp"

#include <algorithm>
#include <functional>

namespace sluice::detail {

DependencyTracker::Ranges::iterator DependencyTracker::cut(Ranges::iterator range,
                                                           std::uintptr_t address) {
  const auto rest = ranges_.emplace_hint(std::next(range), address, range->second);
  range->second.end = address;
  return rest;
}

DependencyTracker::Ranges::iterator DependencyTracker::cover(std::uintptr_t begin,
                                                             std::uintptr_t end) {
  auto next = ranges_.lower_bound(begin);
  if (next != ranges_.begin() && std::prev(next)->second.end > begin)
    next = cut(std::prev(next), begin);
  auto first = ranges_.end();
  for (std::uintptr_t at = begin; at < end; at = (next++)->second.end) {
    if (next == ranges_.end() || next->first > at) {
      const std::uintptr_t gap_end = next == ranges_.end() ? end : std::min(next->first, end);
      next = ranges_.emplace_hint(next, at, Range{gap_end});
    }
    if (next->second.end > end) cut(next, end);
    if (at == begin) first = next;
  }
  return first;
}

std::vector<TaskId>& DependencyTracker::add(TaskId task, const Accesses& accesses) {
  earlier_.clear();
  wrote_new_bytes_ = false;
  for (const Access& access : accesses) {
    const auto begin = reinterpret_cast<std::uintptr_t>(access.data);
    const std::uintptr_t end = begin + std::min<std::uint64_t>(access.bytes, UINTPTR_MAX - begin);
    if (begin == end) continue;
    const auto first = cover(begin, end);
    auto next = first;
    for (; next != ranges_.end() && next->first < end; ++next, ++looks_) {
      Range& range = next->second;
      if (range.writer) earlier_.push_back(*range.writer);
      if (access.writes) {
        wrote_new_bytes_ |= !range.writer && range.readers.empty();
        earlier_.insert(earlier_.end(), range.readers.begin(), range.readers.end());
      } else {
        range.readers.push_back(task);
      }
    }
    if (!access.writes) continue;
    // All these bytes now have the same past. Mostly they are one range already, a buffer that is
    // used again, and then nothing is allocated.
    ranges_.erase(std::next(first), next);
    first->second.end = end;
    first->second.writer = task;
    first->second.readers.clear();
  }
  std::erase(earlier_, task);
  std::ranges::sort(earlier_, std::greater{});
  earlier_.erase(std::unique(earlier_.begin(), earlier_.end()), earlier_.end());
  return earlier_;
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
