#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>

#include <sluice/pipeline/runtime.hpp>

#include "all_cores.hpp"

namespace jobs {

/// Ordinary memory that the rows share, since its first touch is slow.
struct Bench {
  template <class T, class F>
  std::span<T> input(std::uint64_t count, F value_at) {
    T* const values = reinterpret_cast<T*>(memory.data());
    on_all_cores(count, [&](std::uint64_t i) { values[i] = value_at(i); });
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
