#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <thread>
#include <vector>

#include <sluice/pipeline/runtime.hpp>

namespace jobs {

/// Whether `f(i)` holds for each i below `count`, which all cores share.
template <class F>
bool for_all(std::uint64_t count, F f) {
  const std::uint64_t threads = std::max(std::thread::hardware_concurrency(), 1U);
  std::atomic<bool> all = true;
  std::vector<std::jthread> workers;
  workers.reserve(threads);
  for (std::uint64_t t = 0; t < threads; ++t) {
    workers.emplace_back([&, t] {
      bool mine = true;
      const std::uint64_t end = count * (t + 1) / threads;
      for (std::uint64_t i = count * t / threads; mine && i < end; ++i) mine = f(i);
      if (!mine) all = false;
    });
  }
  workers.clear();
  return all;
}

/// Ordinary memory that the rows share, since its first touch is slow.
struct Bench {
  template <class T, class F>
  std::span<T> input(std::uint64_t count, F value_at) {
    T* const values = reinterpret_cast<T*>(memory.data());
    for_all(count, [&](std::uint64_t i) { return values[i] = value_at(i), true; });
    return {values, count};
  }
  template <class T>
  std::span<T> output(std::uint64_t count) {
    return {reinterpret_cast<T*>(memory.data() + memory.size() / 512 * 256), count};
  }

  /// Runs the job, asks `right` about its outputs, then prints its times from `compare`.
  bool measure(const char* name, const sluice::Pipeline& job, const std::function<bool()>& right);

  sluice::Runtime& runtime;
  std::span<std::byte> memory;
  /// Of an input.
  std::uint64_t bytes;
};

// Each prints its rows, and returns whether its results were right.
bool cub_filter(Bench& bench);
bool thrust_scan(Bench& bench);
bool cublas_product(Bench& bench);
bool cufft_batches(Bench& bench);
bool scale_files(const std::filesystem::path& folder, std::uint64_t bytes);

}  // namespace jobs
