#pragma once

#include <cstddef>
#include <map>
#include <vector>

#include <sluice/pipeline/schedule.hpp>

#include "graph/cuda_graph_cache.hpp"
#include "graph/transfer/transfers.hpp"
#include "pipeline/prepare/actions.hpp"
#include "pipeline/prepare/slots.hpp"
#include "pipeline/runtime_state.hpp"

namespace sluice::detail {

/// All that is settled about a pipeline before it runs. Each part follows from those above it.
struct PreparedPipeline {
  PreparedPipeline(const PipelineSpec& spec, const Schedule& schedule, RuntimeState& shared,
                   std::optional<Slots::OnDevices> old);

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

  RuntimeState& runtime;
  /// Only the values of its residents ever change.
  PipelineAnalysis analysis;
  const UserMemory memory;
  const SettledSchedule settled;
  const Footprint footprint;
  const std::vector<Action> actions;
  const Placement placement;
  Slots slots;
  Executor executor;
  Transfers transfers;
  CudaGraphCache cuda_graph;
  std::map<const void*, Workers> threads;
};

}  // namespace sluice::detail
