#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "graph/task.hpp"
#include "pipeline/run/span.hpp"
#include "pipeline/run/step_order.hpp"

namespace sluice::detail {

/// A chunk while its tasks are being submitted. It counts the job's items, except where it is given
/// a channel.
struct OpenChunk {
  std::uint64_t index = 0;
  std::uint64_t first = 0;
  /// The `first` of the chunk before.
  std::uint64_t previous_first = 0;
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
  /// By channel, or empty: where its first own item lies on the device, if that is not in the slot.
  std::vector<std::byte*> in_place{};
  /// Set while the chunk is part of the way through a stage that iterates.
  std::optional<StepOrder> steps{};

  Span own() const { return span_of(first, end); }
  Span own(const ChannelSpec& of) const { return own().at_rate(of.every); }
  /// Its own items and those of a halo, as far as they lie within the job.
  Span with(Reach reach) const { return own().widened(reach).within(known_length); }
  Span with(Reach reach, const ChannelSpec& of) const {
    return own(of).widened(reach).within(of.items_in(known_length));
  }
};

}  // namespace sluice::detail
