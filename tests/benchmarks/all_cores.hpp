#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>

#include <sluice/graph/parallel.hpp>

/// Calls `f(i)` for each i below `n`, in one range for each core. It is also the peer with no GPU,
/// so keep its loop plain.
template <class F>
void on_all_cores(std::size_t n, F f) {
  const std::size_t share = std::max<std::size_t>(sluice::divide_up(n, sluice::usable_cores()), 1);
  sluice::parallel_ranges(n, share, [f](std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) f(i);
  });
}

/// Whether `f(i)` holds for each i below `n`. All cores stop calling it once it has not.
template <class F>
bool for_all(std::size_t n, F f) {
  std::atomic<bool> all = true;
  on_all_cores(n, [&](std::size_t i) {
    if (all && !f(i)) all = false;
  });
  return all;
}
