#include <sluice/graph/parallel.hpp>

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

#include <sluice/error.hpp>

#include "device/stop_scope.hpp"

namespace sluice {

void parallel_ranges(Count count, Count length,
                     const std::function<void(std::uint64_t, std::uint64_t)>& work) {
  if (length == 0)
    throw InputError("a parallel loop cannot have ranges of length 0; make that at least 1");
  const std::uint64_t ranges = divide_up(count, length);
  std::atomic<std::uint64_t> next = 0;
  const std::stop_token stop = task_stop_token();
  const auto take_ranges = [&] {
    const detail::StopScope scope(stop);
    try {
      for (std::uint64_t range = next++; range < ranges; range = next++) {
        if (stop.stop_requested()) throw Cancelled();
        const std::uint64_t first = range * length;
        work(first, first + std::min<std::uint64_t>(length, count - first));
      }
    } catch (...) {
      next = ranges;
      throw;
    }
  };
  const std::uint64_t threads = ranges > 1 ? std::min<std::uint64_t>(usable_cores(), ranges) : 1;
  // These futures wait for their threads when they are destroyed, so also on a failure.
  std::vector<std::future<void>> others;
  for (std::uint64_t i = 1; i < threads; ++i)
    others.push_back(std::async(std::launch::async, take_ranges));
  take_ranges();
  for (auto& other : others) other.get();
}

}  // namespace sluice
