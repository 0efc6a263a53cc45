#pragma once

// A loop on all cores, for work on the host outside a run, such as a reference. Within a run, use a
// `host_stage`.

#include <algorithm>
#include <cstdint>
#include <functional>

#include <sluice/device/stoppable.hpp>
#include <sluice/graph/stop.hpp>
#include <sluice/units.hpp>

namespace sluice {

/// The cores that the process may really use, by its affinity and its cgroup's CPU quota.
std::uint32_t usable_cores();

/// Cuts 0 up to `count` into ranges of `length`, and calls `work(first, end)` for each, on up to
/// `usable_cores()` threads. After a failure it starts no more ranges, waits for the others, and
/// throws that error. Throws `InputError` for a length of 0, and `Cancelled` once the caller's
/// `task_stop_token()` stops, which is also that of the other threads.
void parallel_ranges(Count count, Count length,
                     const std::function<void(std::uint64_t first, std::uint64_t end)>& work);

/// The same, but calls `f(i)` for each i below `count`.
template <class F>
void parallel_for(Count count, const F& f) {
  // Several ranges for each core even out those that take longer.
  const std::uint64_t length = std::max<std::uint64_t>(count / (8 * usable_cores()), 1);
  parallel_ranges(count, length, [&f](std::uint64_t first, std::uint64_t end) {
    stoppable_ranges(end - first, task_stop_token(), [&](std::uint64_t from, std::uint64_t to) {
      for (std::uint64_t i = first + from; i < first + to; ++i) f(i);
    });
  });
}

}  // namespace sluice
