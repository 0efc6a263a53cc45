#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "graph/task.hpp"

namespace sluice::detail {

/// A `T` for each task from `first` up to `end`. A `T` never moves, and is used again for a later
/// task as it was left, so that whatever it has allocated is allocated once.
template <class T>
class TaskWindow {
 public:
  TaskId first() const { return first_; }
  TaskId end() const { return end_; }
  T& operator[](TaskId id) const { return *ring_[id & (ring_.size() - 1)]; }

  /// The `T` for task `end`, which then moves on by one.
  T& extend() {
    if (end_ - first_ == ring_.size()) {
      std::vector<std::unique_ptr<T>> larger(std::max<std::size_t>(2 * ring_.size(), 16));
      for (TaskId id = first_; id < end_; ++id)
        larger[id & (larger.size() - 1)] = std::move(ring_[id & (ring_.size() - 1)]);
      ring_ = std::move(larger);
    }
    std::unique_ptr<T>& place = ring_[end_ & (ring_.size() - 1)];
    if (!place) place = std::make_unique<T>();
    ++end_;
    return *place;
  }

  /// Lets go of the tasks before `first`, which may lie beyond the end.
  void drop_before(TaskId first) {
    first_ = first;
    end_ = std::max(end_, first);
  }

  /// Starts from task 0 again.
  void rewind() { first_ = end_ = 0; }

  std::size_t capacity() const { return ring_.size(); }

  /// Calls `f` on every `T` that has been made, and frees them all.
  template <class F>
  void release(F f) {
    for (const std::unique_ptr<T>& place : ring_) {
      if (place) f(*place);
    }
    *this = {};
  }

 private:
  /// Its size is a power of two.
  std::vector<std::unique_ptr<T>> ring_;
  TaskId first_ = 0;
  TaskId end_ = 0;
};

}  // namespace sluice::detail
