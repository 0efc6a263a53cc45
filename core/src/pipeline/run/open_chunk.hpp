#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <sluice/pipeline/detail/spec.hpp>

#include "graph/task.hpp"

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

/// A chunk while its tasks are being submitted.
struct OpenChunk {
  std::uint64_t index = 0;
  std::uint64_t first = 0;
  /// In a job with a lead, `end` and `known_length` are 0 until the lead has been read.
  std::uint64_t end = 0;
  /// The job has at least this many items. The lead always reads as far ahead as the widest halo,
  /// so a halo that reaches beyond this number has reached beyond the end of the job.
  std::uint64_t known_length = 0;
  std::size_t next_action = 0;
  /// The bytes that its tasks take over the link.
  std::uint64_t bytes = 0;

  /// The number of values that a ragged channel has in this chunk.
  struct Total {
    /// The host can read the number once this task has ended.
    TaskId task = 0;
    std::uint64_t values = 0;
  };
  /// By channel; for the ragged ones.
  std::vector<Total> totals{};

  Span own() const { return {static_cast<std::int64_t>(first), static_cast<std::int64_t>(end)}; }
  /// Its own items and those of a halo, as far as they lie within the job.
  Span with(Reach reach) const { return own().widened(reach).within(known_length); }
};

}  // namespace sluice::detail
