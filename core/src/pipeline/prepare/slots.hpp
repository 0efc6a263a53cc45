#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "graph/placement.hpp"
#include "pipeline/prepare/footprint.hpp"
#include "pipeline/runtime_state.hpp"

namespace sluice::detail {

/// A plan's memory, and the library handles that work in it. Chunk k uses slot k modulo the number
/// of slots.
class Slots {
 public:
  /// The device memory and the handles in it. Making a handle is slow and synchronises, so a plan
  /// that is prepared again after `bind` takes these over, if it needs the same sizes and streams.
  struct OnDevices {
    std::vector<std::uint64_t> made_for;
    std::vector<Pool::Lease> blocks;
    /// By device, then stream, then resource. Declared last, so that they are destroyed before the
    /// memory that they work in.
    std::vector<std::shared_ptr<void>> resources;
  };

  Slots(const PipelineAnalysis& analysis, const SettledSchedule& settled,
        const Footprint& footprint, const Placement& placement, RuntimeState& runtime,
        std::optional<OnDevices> old);

  /// What is worth keeping for when the plan is prepared again. Nothing else may be called
  /// afterwards.
  std::optional<OnDevices> release();

  std::uint32_t device_of(std::uint64_t chunk) const {
    return static_cast<std::uint32_t>(chunk % settled_.devices);
  }
  /// How many earlier chunks went to this chunk's device.
  std::uint64_t turn_of(std::uint64_t chunk) const { return chunk / settled_.devices; }

  std::span<std::byte> in_slot(Side side, std::uint64_t chunk, BlockRange range) const;
  std::span<std::byte> shared(Side side, std::uint32_t device, BlockRange range) const;

  /// Where a dense channel's `item` is for a chunk that starts at the job's item `first`: in its
  /// buffer, or on the host also in the user's memory.
  std::byte* item(std::size_t channel, Side side, std::uint64_t chunk, std::uint64_t first,
                  std::int64_t item) const;
  std::span<std::byte> values(std::size_t channel, Side side, std::uint64_t chunk) const;
  std::uint64_t* offsets(std::size_t channel, Side side, std::uint64_t chunk) const;

  /// The instance for the stream that computes that chunk.
  void* resource(std::size_t resource, std::uint64_t chunk) const;

  /// Gives the buffers their names in a trace.
  void label(Recorder& recorder) const;

 private:
  void make_resources(const Placement& placement, BackendInterface& backend);

  const PipelineAnalysis& analysis_;
  const SettledSchedule& settled_;
  const Footprint& footprint_;
  Pool::Lease pinned_;
  OnDevices on_devices_;
};

}  // namespace sluice::detail
