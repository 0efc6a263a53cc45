#include <array>
#include <cmath>

#include <sluice/error.hpp>
#include <sluice/graph/parallel.hpp>
#include <sluice/graph/stop.hpp>

#include "walk/walk.hpp"

namespace sluice::pipelines {
namespace {

using Words = std::array<std::uint32_t, 4>;

constexpr std::uint32_t lower(std::uint64_t value) { return static_cast<std::uint32_t>(value); }
constexpr std::uint32_t upper(std::uint64_t value) { return lower(value >> 32); }

/// Philox4x32-10, word by word.
Words random_words(Words counter, std::array<std::uint32_t, 2> key) {
  for (int round = 0; round < 10; ++round) {
    const std::uint64_t first = 0xD2511F53ULL * counter[0];
    const std::uint64_t second = 0xCD9E8D57ULL * counter[2];
    counter = {upper(second) ^ counter[1] ^ key[0], lower(second),
               upper(first) ^ counter[3] ^ key[1], lower(first)};
    key[0] += 0x9E3779B9;
    key[1] += 0xBB67AE85;
  }
  return counter;
}

}  // namespace

void walk_reference(const Walk& walk, const Ports& ports) {
  // Left, up, down, right.
  static constexpr std::array dx{-1, 0, 0, 1};
  static constexpr std::array dy{0, 1, -1, 0};

  const auto ends = values_of<std::int32_t>(ports.outputs[0]);
  const std::stop_token stop = task_stop_token();
  parallel_for(walk.walkers, [&](std::uint64_t walker) {
    std::int32_t x = 0;
    std::int32_t y = 0;
    Words words{};
    for (std::uint32_t step = 0; step < walk.steps; ++step) {
      if (step % 64 == 0) {
        // One walker alone can take seconds.
        if (stop.stop_requested()) throw Cancelled();
        words = random_words({step / 64, 0, lower(walk.seed), upper(walk.seed)},
                             {lower(walker), upper(walker)});
      }
      const std::uint32_t direction = words[step / 16 % 4] >> (step % 16 * 2) & 3;
      x += dx[direction];
      y += dy[direction];
    }
    ends[2 * walker] = x;
    ends[2 * walker + 1] = y;
  });

  std::uint64_t total = 0;
  for (std::uint64_t walker = 0; walker < walk.walkers; ++walker) {
    const std::int64_t x = ends[2 * walker];
    const std::int64_t y = ends[2 * walker + 1];
    total += static_cast<std::uint64_t>(
        std::llround(std::sqrt(static_cast<double>(x * x + y * y)) * Walk::unit));
  }
  values_of<std::uint64_t>(ports.outputs[1]).front() = total;
}

}  // namespace sluice::pipelines
