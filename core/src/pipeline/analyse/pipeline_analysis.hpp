#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <sluice/device/device.hpp>
#include <sluice/pipeline/detail/spec.hpp>

#include "pipeline/analyse/rates.hpp"

namespace sluice::detail {

enum class Side { device, host };

/// Something that exists on either side.
template <class T>
struct BySide {
  T device{};
  T host{};

  T& operator[](Side side) { return side == Side::device ? device : host; }
  const T& operator[](Side side) const { return side == Side::device ? device : host; }
};

inline constexpr std::array both_sides{Side::device, Side::host};

inline Side side_of(const StageSpec& stage) {
  return stage.kind == StageSpec::Kind::device ? Side::device : Side::host;
}

inline Reach widest(Reach a, Reach b) {
  return {std::max(a.before, b.before), std::max(a.after, b.after)};
}

/// What a stage has declared for that many of its items.
inline Cost cost_of(const StageSpec& stage, double items) {
  const Cost one = stage.cost.value_or(Cost{});
  return {one.operations * items, one.bytes * items, one.ms * items};
}

/// `stage "blur"`, `source "feed"`.
std::string title(const StageSpec& stage);

struct ChannelAnalysis {
  /// Exactly one of these two is set, unless nothing touches the channel.
  std::optional<std::size_t> input;
  std::optional<std::size_t> producer;
  /// Where it is produced, and where outputs take it from.
  Side home = Side::device;
  BySide<bool> on;
  /// Where a stage, source or sink touches it, and not just an output.
  BySide<bool> viewed;
  /// In its own items: the halo that its readers need, and the one that its buffers have room for.
  Reach need;
  Reach room;
  /// How far beyond the job's ends an edge rule fills it.
  Reach beyond;
  /// The last stage to read it. Outputs and sinks count as coming after all stages.
  std::size_t last_reader = 0;
  /// It lies between the steps of a stage that resumes.
  bool resumed = false;
  /// Whether all device stages that touch it are `trusted`; whether all are `elementwise`.
  bool trusted = true;
  bool elementwise = true;
  std::uint32_t readers = 0;
  /// For a ragged input or source: the usual and the longest record, in values.
  std::uint64_t typical = 0;
  std::uint64_t longest = 0;
};

/// A resident, or a slot's copy of one, that is larger than this has no pinned buffer of its own,
/// and goes through the ring.
constexpr std::uint64_t most_pinned_state = 64_KiB;

struct ResidentAnalysis {
  BySide<bool> on;
  bool updated = false;
  /// Set if each slot has its own copy of the resident. This is the access that says how the copies
  /// start and how they are merged. Stages use such copies on one side only.
  std::optional<UseSpec> slot_copy;

  /// Whether the slots' copies are merged into it after the last chunk.
  bool accumulated() const { return slot_copy && slot_copy->on == On::partial; }
  bool crosses_link() const { return on.device && (!slot_copy || accumulated()); }
};

/// How a stage iterates. Its last step computes what any stage would, and each step before it
/// reaches `growth` items further.
struct TimeSteps {
  /// Indices into the stage's uses: the channel that the first step reads, and the one that the
  /// last step writes.
  std::size_t fed = 0;
  std::size_t result = 0;
  Reach growth{};
  /// Whether each step but the last goes on where it stopped in the chunk before, so that nothing
  /// is computed twice. Otherwise each chunk computes its own halos, and can go to any device.
  bool resumes = false;
  /// The channels that all steps but the last write in turn; at most two.
  std::vector<std::size_t> between{};
};

/// What follows from a pipeline whatever its chunks: where its data lies and how far halos reach.
struct PipelineAnalysis {
  /// Throws `InputError` for a pipeline that cannot run on `backend`. `in_order`: whether one
  /// device takes all chunks.
  PipelineAnalysis(PipelineSpec pipeline, Backend backend, bool in_order = true);

  /// The side from which an output takes its channel.
  Side output_side(const OutputSpec& output) const;
  /// Whether some stage takes more than one step.
  bool iterates() const;
  /// Whether some stage has `TimeSteps::resumes` set.
  bool resumes() const;

  /// How far beyond the job's ends a stage's edge rule fills a channel, in that channel's items:
  /// the halo of `use`, and what pads the stage's last period.
  Reach filled(std::size_t stage, const UseSpec& use) const;
  /// The neighbours that `use` needs, likewise. At the job's ends `reflect` fills one side with
  /// items from the other, so each side needs what is filled on the other too.
  Reach neighbours(std::size_t stage, const UseSpec& use) const;
  /// The widest halo of a stage's own uses, in the job's items.
  Reach widest_halo(std::size_t stage) const;

  /// Inputs that must be read in order have become sources, and the channels between steps have
  /// been added.
  PipelineSpec spec;
  JobRates rates;
  std::vector<StageRates> stage_rates;
  std::vector<ChannelAnalysis> channels;
  std::vector<ResidentAnalysis> residents;
  /// For each stage, what it computes beyond a chunk's own items. This and all below count the
  /// job's items.
  std::vector<Reach> reach;
  /// For each stage that iterates.
  std::vector<std::optional<TimeSteps>> steps;
  /// Whether chunks hand their halos on, since those are too long to upload again.
  bool carries_halos = false;
  /// The widest halo of any channel.
  Reach halo;
  std::uint64_t granule = 1;
  /// The items to run, which begin at `first`. Unset if only the lead can tell.
  std::optional<std::uint64_t> items;
  std::uint64_t first = 0;
  /// The items of the whole job, beyond which edge rules apply. It is more than `items` only where
  /// this rank runs a share of the job.
  std::optional<std::uint64_t> length;
  /// The source that decides where chunks end, because its own length or that of its records is
  /// unknown. The other sources deliver what they are told to.
  std::optional<std::size_t> lead;
};

}  // namespace sluice::detail
