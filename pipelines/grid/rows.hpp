#pragma once

#include <algorithm>
#include <cstdint>
#include <future>
#include <thread>
#include <vector>

namespace sluice::pipelines {

/// A plain loop on all cores, for references: calls `f(row)` for each row below `rows`.
template <class F>
void for_each_row(std::uint64_t rows, const F& f) {
  const std::uint64_t threads =
      std::clamp<std::uint64_t>(std::thread::hardware_concurrency(), 1, rows / 64 + 1);
  const auto share = [&](std::uint64_t thread) {
    for (auto row = rows * thread / threads; row < rows * (thread + 1) / threads; ++row) f(row);
  };
  std::vector<std::future<void>> others;
  for (std::uint64_t thread = 1; thread < threads; ++thread)
    others.push_back(std::async(std::launch::async, share, thread));
  share(0);
  for (auto& other : others) other.get();
}

}  // namespace sluice::pipelines
