#include <sluice/measure/timing.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include <sluice/error.hpp>

namespace sluice {
namespace {

double median_of(const std::vector<double>& sorted) {
  return std::midpoint(sorted[(sorted.size() - 1) / 2], sorted[sorted.size() / 2]);
}

/// The k for which the k-th smallest and k-th largest samples bound the true median at least 95% of
/// the time; 0 if there is none. Each sample lies below the median with a chance of one half, like
/// a coin falling heads. So this is the largest k for which the chance of fewer than k heads is at
/// most 2.5%.
std::size_t rank_of_bound(std::size_t samples) {
  const auto n = static_cast<double>(samples);
  double log_chance = -n * std::log(2.0);
  double tail = std::exp(log_chance);
  std::size_t rank = 0;
  while (tail <= 0.025) {
    const auto k = static_cast<double>(++rank);
    log_chance += std::log((n - k + 1) / k);
    tail += std::exp(log_chance);
  }
  return rank;
}

}  // namespace

Timing summarize(std::vector<double> samples_ms) {
  if (samples_ms.empty()) throw InputError("there are no times to summarise; repeat at least once");
  std::vector<double> sorted = samples_ms;
  std::ranges::sort(sorted);
  return {std::move(samples_ms), median_of(sorted), sorted.front(), sorted.back()};
}

std::vector<Timing> interleave(const std::vector<std::function<double()>>& contenders,
                               Count rounds) {
  std::vector<std::vector<double>> samples(contenders.size());
  std::vector<std::size_t> order(contenders.size());
  std::iota(order.begin(), order.end(), 0);
  std::minstd_rand random(order.size());
  for (std::uint64_t round = 0; round < rounds; ++round) {
    for (const std::size_t i : order) samples[i].push_back(contenders[i]());
    std::ranges::shuffle(order, random);
  }
  std::vector<Timing> timings(samples.size());
  std::ranges::transform(samples, timings.begin(), summarize);
  return timings;
}

Ratio ratio_of_pairs(std::span<const double> over, std::span<const double> under) {
  if (over.empty() || over.size() != under.size()) {
    throw InputError(fmt::format("{} times do not pair with {}; take one of each in every round",
                                 over.size(), under.size()));
  }
  std::vector<double> ratios(over.size());
  std::ranges::transform(over, under, ratios.begin(),
                         [](double a, double b) { return a == b ? 1 : a / b; });
  std::ranges::sort(ratios);
  Ratio ratio{.median = median_of(ratios)};
  if (const std::size_t rank = rank_of_bound(ratios.size()); rank > 0)
    ratio.interval = {ratios[rank - 1], ratios[ratios.size() - rank]};
  return ratio;
}

}  // namespace sluice
