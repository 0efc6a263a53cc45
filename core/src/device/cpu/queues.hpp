#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <random>
#include <vector>

#include <sluice/trace/trace.hpp>

namespace sluice::detail {

/// The streams of the cpu backend. Work runs only when the host asks about it, as late as a GPU may
/// run it; with a seed, in a random order that the streams and their waits allow.
class Queues {
 public:
  struct Queue;

  /// A queue's first `count` operations.
  struct Point {
    std::shared_ptr<Queue> queue;
    std::uint64_t count = 0;

    bool reached() const;
  };

  explicit Queues(std::optional<std::uint64_t> seed);

  Queue* create(std::uint32_t device, Lane::Kind kind);
  void destroy(Queue* queue);

  /// Returns the point just after the new operation. Either argument may be empty.
  Point push(Queue* queue, std::function<void()> work, Point after);

  void run_until(const Point& point);
  /// Runs some of the pending work, and says whether `point` has been reached.
  bool poll(const Point& point);
  void drain(Queue* queue);
  void drain(std::uint32_t device);

 private:
  bool step();

  std::vector<std::shared_ptr<Queue>> queues_;
  std::optional<std::mt19937_64> random_;
  std::uint64_t pushed_ = 0;
};

}  // namespace sluice::detail
