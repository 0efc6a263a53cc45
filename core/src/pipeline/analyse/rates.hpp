#pragma once

// Channels have rates, so there are two kinds of item. Chunks, shares, granules and a stage's reach
// count the job's items. What belongs to one channel, such as its halo, counts that channel's own.

#include <cstddef>
#include <cstdint>
#include <vector>

#include <sluice/pipeline/detail/spec.hpp>

namespace sluice::detail {

/// What all of a job's channels ask of its length.
struct JobRates {
  /// Throws `InputError` if the rates have no common multiple of a usable size.
  explicit JobRates(const PipelineSpec& spec);

  /// What is left of `items` once a tail is dropped, if the job says so.
  std::uint64_t less_tail(std::uint64_t items) const {
    return drops ? items - items % period : items;
  }
  /// Throws `InputError` for a length whose tail is neither dropped nor padded.
  void check_length(const PipelineSpec& spec, std::uint64_t length) const;

  /// The least common multiple of all rates.
  std::uint64_t period = 1;
  bool drops = false;
  /// Whether a channel's last item may stand for fewer of the job's than the others.
  bool pads = false;
  /// For each channel, the length counts as if it were rounded up to a multiple of this. A channel
  /// takes that over from those that it is computed from.
  std::vector<std::uint64_t> padded_to;
};

/// The rates of one stage, source or sink, in the job's items.
struct StageRates {
  StageRates(const PipelineSpec& spec, const StageSpec& stage);

  /// That of the channel whose items its `Chunk`, its cost and its granule count.
  std::uint64_t every = 1;
  /// The least common multiple of the rates of its channels.
  std::uint64_t period = 1;
  /// Its calls begin on multiples of this, which is a multiple of `period`.
  std::uint64_t granule = 1;
};

/// The indices into `StageSpec::uses` of the first channel that a stage reads and of the first that
/// it writes. Either is the number of its uses if there is none.
std::size_t first_read(const StageSpec& stage);
std::size_t first_written(const StageSpec& stage);

/// A reach in a channel's own items, as one in the job's.
inline Reach in_job_items(Reach own, const ChannelSpec& channel) {
  return {own.before * channel.every, own.after * channel.every};
}

inline Reach rounded_up(Reach reach, std::uint64_t multiple) {
  return {round_up(reach.before, multiple), round_up(reach.after, multiple)};
}

}  // namespace sluice::detail
