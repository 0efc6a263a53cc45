#pragma once

#include <cstdint>
#include <functional>
#include <stop_token>

#include <sluice/units.hpp>

namespace sluice {

/// A long loop on the host that can be cancelled, for an `on_cpu` body, a host stage or a
/// reference. It cuts 0 up to `count` into ranges, and calls `work(first, end)` for each, in order
/// and on this thread. Before each range it throws `Cancelled` if `stop` is requested. The ranges
/// grow from one index until they take about a millisecond, so where they end differs from run to
/// run.
void stoppable_ranges(Count count, const std::stop_token& stop,
                      const std::function<void(std::uint64_t first, std::uint64_t end)>& work);

namespace detail {
/// What `task_stop_token` gives on this thread. It is kept here so that `each` can watch it.
const std::stop_token& thread_stop_token();
}  // namespace detail

}  // namespace sluice
