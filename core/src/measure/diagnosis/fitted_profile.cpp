// In the model, each operation of a captured program takes at least as long as it did. The profile
// adds the gaps between operations, and the rates for copies that a cure changes or makes overlap.
// Hosts differ, and one host drifts, so the program's own run is the best source for all of those.

#include "measure/diagnosis/fitted_profile.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include <sluice/trace/order.hpp>

#include "measure/diagnosis/history.hpp"

namespace sluice::detail {
namespace {

using Kind = Operation::Kind;

/// Gaps between operations, of one kind.
class Gaps {
 public:
  /// A longer gap has some other cause.
  void add(double ms) {
    constexpr double longest_ms = 0.05;
    if (ms > longest_ms) return;
    sum_ms_ += ms;
    ++count_;
  }

  /// Sets the figure to their mean, less what other figures cover, if there are any gaps.
  void fit(Figure& us, double covered_us = 0) const {
    if (count_ > 0) us = {std::max(0.0, mean_us() - covered_us), Figure::Origin::measured};
  }
  double mean_us() const { return count_ > 0 ? sum_ms_ / count_ / ms_per_us : 0; }

 private:
  double sum_ms_ = 0;
  double count_ = 0;
};

void fit_latencies(const History& history, Profile& profile) {
  Gaps kernels, copies, handoffs, starts, wakes;
  for (const auto& engine : history.engines()) {
    double free_ms = 0;
    for (const OperationId id : engine) {
      const Operation& own = history[id];
      const double engine_ms = std::exchange(free_ms, own.time.end);
      if (blocks_in_call(own)) continue;
      double needs_ms = 0;
      for (const History::Need& need : history.needs(id))
        needs_ms = std::max(needs_ms, history[need.id].time.end);
      // The gap is put down to the last of the three things that the operation had to wait for.
      const double last_ms = std::max({own.call.end, engine_ms, needs_ms});
      Gaps& same_engine = stage_in_flow(own) == 1 ? kernels : copies;
      (last_ms == engine_ms  ? same_engine
       : last_ms == needs_ms ? handoffs
                             : starts)
          .add(own.time.start - last_ms);
    }
  }
  for (OperationId id = 0; id < history.trace().operations.size(); ++id) {
    const Operation& own = history[id];
    const Interval after_needs = history.span({id});
    const bool waits = own.kind == Kind::host_wait || own.kind == Kind::device_wait;
    if (waits && after_needs.start > own.time.start) wakes.add(after_needs.length());
  }
  profile.kernel_latency_us = profile.copy_latency_us = {1};
  // The gaps and the copies' own times include it.
  profile.duplex_delay_us = {0};
  kernels.fit(profile.kernel_latency_us);
  copies.fit(profile.copy_latency_us);
  const double latency_us = (profile.kernel_latency_us + profile.copy_latency_us) / 2;
  handoffs.fit(profile.handoff_us, latency_us);
  // The model starts work as soon as its call ends. The real delay matters only after the host has
  // let the device run dry, so it counts as part of waking up.
  wakes.fit(profile.wake_us, latency_us - starts.mean_us());
}

/// For how much of its time a copy had one of `others` running beside it. They are in order of
/// time.
double shared_part(const History& history, const Interval& time,
                   const std::vector<OperationId>& others) {
  auto other = std::ranges::lower_bound(others, time.start, {},
                                        [&](OperationId id) { return history[id].time.end; });
  double ms = 0;
  for (; other != others.end() && history[*other].time.start < time.end; ++other) {
    const Interval& theirs = history[*other].time;
    ms += std::min(time.end, theirs.end) - std::max(time.start, theirs.start);
  }
  return ms / time.length();
}

/// The model never lets a copy be quicker than it was, so a rate from near the top lets each copy
/// take its own time.
void fit_rates(const History& history, Engine engine, Engine opposite, Figure& alone,
               Figure& duplex) {
  constexpr std::uint64_t least_bytes = 1 << 20;
  std::vector<double> lone_rates, duplex_rates;
  for (std::size_t first = 0; first < history.engines().size(); first += engines_per_device) {
    const auto& others = history.engines()[first + static_cast<std::size_t>(opposite)];
    for (const OperationId id : history.engines()[first + static_cast<std::size_t>(engine)]) {
      const Operation& copy = history[id];
      if (blocks_in_call(copy) || copy.bytes < least_bytes || copy.cost.ms < ms_per_us) continue;
      const double rate = static_cast<double>(copy.bytes) / copy.cost.ms / 1e6;
      const double shared = shared_part(history, copy.time, others);
      (shared > 0.5 ? duplex_rates : lone_rates).push_back(rate);
    }
  }
  const auto near_top = [](std::vector<double>& rates) {
    std::ranges::sort(rates);
    return Figure{std::clamp(rates[rates.size() * 3 / 4], 1e-3, 1e6), Figure::Origin::measured};
  };
  if (!lone_rates.empty()) alone = std::max(alone, near_top(lone_rates), std::less<double>());
  if (!duplex_rates.empty()) duplex = near_top(duplex_rates);
  alone = std::max(alone, duplex, std::less<double>());
}

}  // namespace

Profile fitted_profile(const Trace& captured, Profile profile) {
  const Profile given = profile;
  const History history(captured, given);
  fit_latencies(history, profile);
  fit_rates(history, Engine::upload, Engine::download, profile.upload_gb_s,
            profile.duplex_upload_gb_s);
  fit_rates(history, Engine::download, Engine::upload, profile.download_gb_s,
            profile.duplex_download_gb_s);
  // A pageable copy's own cost says how slow it is.
  profile.pageable_upload_gb_s = profile.upload_gb_s;
  profile.pageable_download_gb_s = profile.download_gb_s;
  const double links_gb_s =
      static_cast<double>(count_devices(captured)) * (profile.upload_gb_s + profile.download_gb_s);
  profile.host_memory_gb_s.value = std::max(profile.host_memory_gb_s.value, links_gb_s);
  return profile;
}

}  // namespace sluice::detail
