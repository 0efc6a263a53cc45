#pragma once

// Times on a shared machine drift, so only those that were taken in turns can be compared.

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include <sluice/model/stopwatch.hpp>
#include <sluice/units.hpp>

namespace sluice {

struct Timing {
  /// In the order of their rounds.
  std::vector<double> samples_ms{};
  double median_ms = 0;
  double min_ms = 0;
  double max_ms = 0;
};

/// Their median and extremes. Throws `InputError` if there are none.
Timing summarize(std::vector<double> samples_ms);

/// Calls each contender once a round, in an order that changes, so that no contender always runs
/// after the same rival. A contender returns its own time, such as `wall_ms(...)`.
std::vector<Timing> interleave(const std::vector<std::function<double()>>& contenders,
                               Count rounds);

struct Ratio {
  struct Bounds {
    double low = 0;
    double high = 0;
  };

  double median = 0;
  /// Holds the true median at least 95% of the time, however the ratios are distributed. Unset with
  /// fewer than six pairs.
  std::optional<Bounds> interval{};
};

/// The median of `over[i] / under[i]`, with its interval. Throws `InputError` unless both spans
/// have the same size, of at least one.
Ratio ratio_of_pairs(std::span<const double> over, std::span<const double> under);

}  // namespace sluice
