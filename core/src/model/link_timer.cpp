#include "model/link_timer.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include <sluice/model/stopwatch.hpp>

#include "device/context.hpp"

namespace sluice::detail {
namespace {

/// One copy of each leg in turn, so that no leg waits while the copies of another are issued.
void issue_in_turns(BackendInterface& backend, const std::vector<LinkLeg>& legs,
                    std::uint64_t copy_bytes) {
  std::vector<std::uint64_t> issued(legs.size());
  for (bool more = true; std::exchange(more, false);) {
    for (std::size_t i = 0; i < legs.size(); ++i) {
      const auto& [stream, to, from, bytes] = legs[i];
      const std::uint64_t at = issued[i] % to.size();
      const std::uint64_t size = std::min({copy_bytes, bytes - issued[i], to.size() - at});
      if (size == 0) continue;
      backend.copy(handle_of(*stream), {&to[at], &from[at], size});
      issued[i] += size;
      more = true;
    }
  }
}

}  // namespace

std::vector<double> time_link(const std::vector<LinkLeg>& legs, std::uint64_t copy_bytes) {
  BackendInterface& backend = legs.at(0).stream->device().context().backend();
  std::vector<Event> ends;
  ends.reserve(legs.size());
  for (const LinkLeg& leg : legs) ends.emplace_back(leg.stream->device());

  double now_ms = wall_ms([&] {
    issue_in_turns(backend, legs, copy_bytes);
    for (std::size_t i = 0; i < legs.size(); ++i)
      backend.record(handle_of(*legs[i].stream), handle_of(ends[i]));
  });

  // The legs may end in any order, so all are polled.
  std::vector<std::size_t> running(legs.size());
  std::iota(running.begin(), running.end(), 0);
  std::vector<double> ended_ms(legs.size());
  while (!running.empty()) {
    auto ended = running.end();
    now_ms += wall_ms([&] {
      while (ended == running.end())
        ended = std::ranges::find_if(
            running, [&](std::size_t i) { return backend.done(handle_of(ends[i])); });
    });
    ended_ms[*ended] = now_ms;
    running.erase(ended);
  }
  return ended_ms;
}

}  // namespace sluice::detail
