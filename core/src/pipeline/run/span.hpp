#pragma once

#include <algorithm>
#include <cstdint>

#include <sluice/pipeline/detail/spec.hpp>

namespace sluice::detail {

/// Items `first` up to `end`. A halo may put them beyond the job's ends.
struct Span {
  std::int64_t first = 0;
  std::int64_t end = 0;

  std::uint64_t size() const { return static_cast<std::uint64_t>(end - first); }
  Span widened(Reach reach) const {
    return {first - static_cast<std::int64_t>(reach.before),
            end + static_cast<std::int64_t>(reach.after)};
  }
  /// For the job's items, none of them negative: those that begin among them at a rate of `every`.
  Span at_rate(std::uint64_t every) const {
    if (every == 1) return *this;
    const auto rate = static_cast<std::int64_t>(every);
    return {(first + rate - 1) / rate, (end + rate - 1) / rate};
  }
  Span within(std::uint64_t items) const {
    return {std::max<std::int64_t>(first, 0), std::min(end, static_cast<std::int64_t>(items))};
  }
};

inline Span span_of(std::uint64_t first, std::uint64_t end) {
  return {static_cast<std::int64_t>(first), static_cast<std::int64_t>(end)};
}

}  // namespace sluice::detail
