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
  Span within(std::uint64_t items) const {
    return {std::max<std::int64_t>(first, 0), std::min(end, static_cast<std::int64_t>(items))};
  }
};

}  // namespace sluice::detail
