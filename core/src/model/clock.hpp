#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <utility>

#include "model/bandwidth.hpp"

namespace sluice::detail {

using Action = std::function<void()>;

/// Simulated time. Actions that are due together run in the order in which they were given.
class Clock {
 public:
  Clock(const Profile& profile, std::size_t devices) : bandwidth_(profile, devices) {}

  double now() const { return now_; }

  void after(double ms, Action action) { due_.emplace(now_ + ms, std::move(action)); }

  void after(ByteFlow flow, Action action) {
    flow.owner = flows_started_++;
    arrivals_.emplace(flow.owner, std::move(action));
    bandwidth_.start(flow);
  }

  /// Until nothing is left to happen.
  void run() {
    while (!due_.empty() || !arrivals_.empty()) {
      const double to_flow = bandwidth_.next_end_ms();
      const double to_action = due_.empty() ? INFINITY : std::max(0.0, due_.begin()->first - now_);
      const double step = std::min(to_flow, to_action);
      now_ += step;
      for (const auto owner : bandwidth_.advance(step)) {
        after(0, std::move(arrivals_.extract(owner).mapped()));
      }
      if (to_action <= to_flow) due_.extract(due_.begin()).mapped()();
    }
  }

 private:
  double now_ = 0;
  Bandwidth bandwidth_;
  std::multimap<double, Action> due_;
  std::map<std::size_t, Action> arrivals_;
  std::size_t flows_started_ = 0;
};

/// An engine or a pool of threads: first come, first served, among work of one priority. Work takes
/// one server, or a share of one.
class Servers {
 public:
  explicit Servers(std::size_t count = 1) : idle_(static_cast<double>(count)) {}

  /// `work` starts as soon as any room is free, and must lead to a `release` of the same share.
  /// A lower number for `priority` goes first.
  void acquire(Action work, double share = 1, int priority = 0) {
    waiting_.emplace(priority, std::pair(std::move(work), share));
    serve();
  }

  bool full() const {
    constexpr double rounding = 1e-9;
    return idle_ <= rounding;
  }

  /// Takes a share although there is no room.
  void squeeze_in(double share) { idle_ -= share; }

  void release(double share = 1) {
    idle_ += share;
    serve();
  }

 private:
  void serve() {
    while (!full() && !waiting_.empty()) {
      const auto [work, share] = std::move(waiting_.extract(waiting_.begin()).mapped());
      idle_ -= share;
      work();
    }
  }

  double idle_;
  std::multimap<int, std::pair<Action, double>> waiting_;
};

}  // namespace sluice::detail
