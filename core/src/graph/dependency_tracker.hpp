#pragma once

#include <cstdint>
#include <vector>

#include "graph/task.hpp"

namespace sluice::detail {

/// Infers edges from byte ranges: a task follows the earlier ones that touch its bytes, where
/// either of the two writes them.
class DependencyTracker {
 public:
  /// The tasks that `task` must follow, latest first.
  std::vector<TaskId> add(TaskId task, const Accesses& accesses);

  /// Forgets the tasks before `end`, which have all ended.
  void forget(TaskId end);

 private:
  struct Use {
    std::uintptr_t begin;
    std::uintptr_t end;
    TaskId task;
    bool writes;
  };

  /// Only the tasks in flight have uses here. Those are few, so a scan beats a tree.
  std::vector<Use> uses_;
};

}  // namespace sluice::detail
