#pragma once

#include <cstddef>
#include <cstdint>

#include <sluice/error.hpp>

#include "pipeline/prepare/prepared_pipeline.hpp"
#include "pipeline/run/span.hpp"

namespace sluice::detail {

/// The error for a chunk of a ragged channel that has more `values` than `room`.
InputError overflow_of(const ChannelSpec& channel, std::uint64_t values, std::uint64_t room);

/// Where a source puts one of its channels, dense or ragged, for one chunk. Each `Span` counts the
/// job's items.
class SourceBuffer {
 public:
  /// The chunk begins at the job's item `first`.
  SourceBuffer(const PreparedPipeline& plan, std::size_t channel, std::uint64_t chunk,
               std::uint64_t first)
      : plan_(plan),
        spec_(plan.analysis.spec.channels[channel]),
        channel_(channel),
        chunk_(chunk),
        first_(first) {}

  /// Adds the bytes that `items` may lie in, and returns how many of those are values.
  std::uint64_t add_accesses(Span items, bool writes, Accesses& accesses) const;

  /// Copies `items` from the buffer of the chunk before, which may be the same memory.
  void take_over(Span items, const SourceBuffer& previous) const;

  /// The view through which the source delivers at most `items`, after those that it has already.
  Binding open_view(Span items);
  /// The source has delivered `items` through that view. Throws `InputError` on an overflow.
  void close_view(Span items) const;

 private:
  std::byte* item(std::int64_t own) const;
  /// Of a ragged channel: the offset of that record.
  std::uint64_t* offset(std::int64_t own) const;
  std::span<std::byte> values() const;

  const PreparedPipeline& plan_;
  const ChannelSpec& spec_;
  std::size_t channel_;
  std::uint64_t chunk_;
  std::uint64_t first_;
  /// The values of the records before the open view.
  std::uint64_t used_ = 0;
};

}  // namespace sluice::detail
