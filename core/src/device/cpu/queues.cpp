#include "device/cpu/queues.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

namespace sluice::detail {

struct Queues::Queue : std::enable_shared_from_this<Queue> {
  struct Work {
    std::uint64_t order;
    std::function<void()> run;
    std::vector<Point> after;
  };

  std::uint32_t device = 0;
  Lane::Kind kind{};
  /// Streams differ in speed by orders of magnitude, so that one can run far ahead of another.
  double speed = 1;
  std::deque<Work> pending;
  std::uint64_t ended = 0;

  Point end() { return {shared_from_this(), ended + pending.size()}; }
  bool ready() const {
    return !pending.empty() && std::ranges::all_of(pending.front().after, &Point::reached);
  }
  bool takes_turns_with(const Queue& other) const {
    const auto pair = [](const Queue& a, const Queue& b) {
      return a.kind == Lane::Kind::default_stream && b.kind == Lane::Kind::blocking_stream;
    };
    return device == other.device && (pair(*this, other) || pair(other, *this));
  }
};

bool Queues::Point::reached() const { return !queue || queue->ended >= count; }

Queues::Queues(std::optional<std::uint64_t> seed) {
  if (seed) random_.emplace(*seed);
}

Queues::Queue* Queues::create(std::uint32_t device, Lane::Kind kind) {
  for (const auto& queue : queues_) {
    if (kind == Lane::Kind::default_stream && queue->kind == kind && queue->device == device) {
      return queue.get();
    }
  }
  Queue& queue = *queues_.emplace_back(std::make_shared<Queue>());
  queue.device = device;
  queue.kind = kind;
  return &queue;
}

void Queues::destroy(Queue* queue) {
  run_until(queue->end());
  std::erase_if(queues_, [&](const auto& other) { return other.get() == queue; });
}

Queues::Point Queues::push(Queue* queue, std::function<void()> work, Point after) {
  std::vector<Point> points;
  if (!after.reached()) points.push_back(std::move(after));
  for (const auto& other : queues_) {
    if (!other->pending.empty() && queue->takes_turns_with(*other)) points.push_back(other->end());
  }
  if (random_ && (queue->pending.empty() || (*random_)() % 8 == 0)) {
    queue->speed = std::ldexp(1.0, static_cast<int>((*random_)() % 12));
  }
  queue->pending.push_back({pushed_++, std::move(work), std::move(points)});
  return queue->end();
}

bool Queues::step() {
  Queue* next = nullptr;
  double speeds = 0;
  for (const auto& queue : queues_) {
    if (!queue->ready()) continue;
    speeds += queue->speed;
    // Drawn by hand: the standard distributions differ between libraries, and a seed must repeat.
    if (random_ ? std::ldexp(static_cast<double>((*random_)() >> 11), -53) * speeds < queue->speed
                : next == nullptr || queue->pending.front().order < next->pending.front().order) {
      next = queue.get();
    }
  }
  if (next == nullptr) return false;
  const auto run = std::move(next->pending.front().run);
  next->pending.pop_front();
  ++next->ended;
  if (run) run();
  return true;
}

void Queues::run_until(const Point& point) {
  while (!point.reached() && step()) {
  }
}

bool Queues::poll(const Point& point) {
  if (!random_) {
    run_until(point);
  } else {
    while ((*random_)() % 8 != 0 && step()) {
    }
  }
  return point.reached();
}

void Queues::drain(Queue* queue) {
  run_until(queue->kind == Lane::Kind::default_stream ? push(queue, {}, {}) : queue->end());
}

void Queues::drain(std::uint32_t device) {
  for (const auto& queue : queues_) {
    if (queue->device == device) run_until(queue->end());
  }
}

}  // namespace sluice::detail
