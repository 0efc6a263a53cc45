#pragma once

#include <cstddef>
#include <map>
#include <vector>

#include "graph/transfers.hpp"
#include "pipeline/actions.hpp"
#include "pipeline/slots.hpp"

namespace sluice::detail {

/// All that is settled about a pipeline before it runs. Each part follows from those above it.
struct Prepared {
  Prepared(const PipelineSpec& spec, const Schedule& schedule, Resources& shared,
           std::optional<Slots::OnDevices> old = {});

  /// The thread of a source, a sink or an ordered output, by its address in the spec.
  Workers& thread_of(const void* owner) {
    return threads.try_emplace(owner, 1, false).first->second;
  }

  StreamId stream(Role role, std::uint64_t chunk) const {
    return placement.stream(role, slots.device_of(chunk), slots.turn_of(chunk));
  }

  /// A buffer of that chunk as one side of a transfer.
  Transfers::Near near(void* data, Side side, Role role, std::uint64_t chunk) const {
    return {data, side == Side::device, slots.device_of(chunk), stream(role, chunk)};
  }

  Resources& resources;
  const Flow flow;
  const UserMemory memory;
  const Choice choice;
  const Footprint footprint;
  const std::vector<Action> actions;
  const Placement placement;
  Slots slots;
  Transfers transfers;
  std::map<const void*, Workers> threads;
};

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
  /// With a lead, these two are known only once it has been read.
  std::uint64_t end = 0;
  /// How long the job is known to be at least. The chunk's halos pass that only if it is the
  /// length.
  std::uint64_t known = 0;
  std::size_t next_action = 0;
  /// What crossed the link for it.
  std::uint64_t bytes = 0;

  struct Total {
    /// The task after which the host can read it.
    TaskId task = 0;
    std::uint64_t values = 0;
  };
  /// By channel; for the ragged ones.
  std::vector<Total> totals{};

  Span own() const { return {static_cast<std::int64_t>(first), static_cast<std::int64_t>(end)}; }
  Span with(Reach reach) const { return own().widened(reach).within(known); }
};

}  // namespace sluice::detail
