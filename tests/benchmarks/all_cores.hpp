#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <thread>
#include <vector>

/// Calls `f(i)` for each i below `n`. It is also the peer with no GPU, so keep its loop plain.
template <class F>
void on_all_cores(std::size_t n, F f) {
  const std::size_t cores = std::max(std::thread::hardware_concurrency(), 1U);
  std::vector<std::jthread> threads;
  threads.reserve(cores);
  for (std::size_t core = 0; core < cores; ++core) {
    threads.emplace_back([=] {
      for (std::size_t i = n * core / cores, end = n * (core + 1) / cores; i < end; ++i) f(i);
    });
  }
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
