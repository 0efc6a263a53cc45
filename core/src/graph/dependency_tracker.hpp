#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "graph/task.hpp"

namespace sluice::detail {

/// Infers edges from byte ranges: a task follows the earlier ones that touch its bytes, where
/// either of the two writes them.
class DependencyTracker {
 public:
  /// The tasks that `task` must follow, latest first. Those that it follows through the last writer
  /// of the same bytes are left out. The list lasts until the next call.
  std::vector<TaskId>& add(TaskId task, const Accesses& accesses);
  /// Whether the last task that was added writes bytes that no task it remembers has touched.
  bool wrote_new_bytes() const { return wrote_new_bytes_; }

  /// Forgets the tasks before `end`, which have all ended.
  void forget(TaskId end);

  /// How many ranges it has visited so far.
  std::uint64_t looks() const { return looks_; }

 private:
  /// Bytes that all have the same past: the last task to write them, and those that read them
  /// since.
  struct Range {
    std::uintptr_t end;
    std::optional<TaskId> writer{};
    std::vector<TaskId> readers{};
  };
  /// By their first address. No two overlap.
  using Ranges = std::map<std::uintptr_t, Range>;

  /// Cuts a range in two at an address inside it, and returns the second part.
  Ranges::iterator cut(Ranges::iterator range, std::uintptr_t address);
  /// Cuts and adds ranges until some cover exactly these bytes, and returns the first of those.
  Ranges::iterator cover(std::uintptr_t begin, std::uintptr_t end);

  Ranges ranges_;
  std::vector<TaskId> earlier_;
  bool wrote_new_bytes_ = false;
  std::uint64_t looks_ = 0;
};

}  // namespace sluice::detail
