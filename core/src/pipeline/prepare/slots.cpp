#include "pipeline/prepare/slots.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "graph/task_errors.hpp"

namespace sluice::detail {

Slots::Slots(const PipelineAnalysis& analysis, const SettledSchedule& settled,
             const Footprint& footprint, const Placement& placement, RuntimeState& runtime,
             std::optional<OnDevices> old)
    : analysis_(analysis), settled_(settled), footprint_(footprint) {
  // An idle block that is somewhat too large saves an allocation, so long as the budget holds.
  const std::uint64_t on_device =
      std::max(footprint.bytes.device, analysis.spec.among_passes.block_bytes);
  const std::uint64_t pinned = footprint.bytes.host;
  const auto [device_budget, pinned_budget] = settled.budget;
  const std::uint64_t rings = settled.rings.bytes() * settled_.devices;
  pinned_ = runtime.on(0).pinned_pool.take(pinned, std::min(2 * pinned, pinned_budget - rings),
                                           pinned_budget);

  on_devices_.made_for = {on_device, footprint.shared_bytes.device, settled_.devices,
                          settled_.streams, static_cast<std::uint64_t>(settled_.layout)};
  std::ranges::copy(footprint.most_items, std::back_inserter(on_devices_.made_for));
  if (old && old->made_for == on_devices_.made_for) {
    on_devices_ = std::move(*old);
    return;
  }
  old.reset();
  for (std::uint32_t device = 0; device < settled_.devices; ++device) {
    on_devices_.blocks.push_back(runtime.on(device).device_pool.take(
        on_device, std::min(2 * on_device, device_budget), device_budget));
  }
  make_resources(placement, runtime.backend());
}

std::optional<Slots::OnDevices> Slots::release() {
  if (on_devices_.resources.empty()) return {};
  return std::move(on_devices_);
}

void Slots::make_resources(const Placement& placement, BackendInterface& backend) {
  for (std::uint32_t device = 0; device < settled_.devices; ++device) {
    for (std::uint64_t turn = 0; turn < settled_.streams; ++turn) {
      for (std::size_t i = 0; i < footprint_.workspaces.size(); ++i) {
        BlockRange workspace = footprint_.workspaces[i];
        workspace.offset += turn * round_up(workspace.bytes, buffer_alignment);
        const auto make = [&](CudaStream stream) {
          on_devices_.resources.push_back(analysis_.spec.resources[i].make(
              {stream, footprint_.most_items[i], shared(Side::device, device, workspace)}));
        };
        // The resource is made inside a launch, so that the stream's device is current.
        const auto stream = handle_of(placement[placement.stream(Role::compute, device, turn)]);
        naming_errors({analysis_.spec.resources[i].name},
                      [&] { backend.launch(stream, {.on_gpu = make}); });
      }
    }
  }
}

std::span<std::byte> Slots::shared(Side side, std::uint32_t device, BlockRange range) const {
  return (side == Side::device ? on_devices_.blocks[device] : pinned_)
      ->span()
      .subspan(range.offset, range.bytes);
}

std::span<std::byte> Slots::in_slot(Side side, std::uint64_t chunk, BlockRange range) const {
  const std::uint64_t slot =
      side == Side::device ? turn_of(chunk) % settled_.depth : chunk % settled_.slots();
  range.offset += footprint_.shared_bytes[side] + slot * footprint_.slot_bytes[side];
  return shared(side, device_of(chunk), range);
}

std::byte* Slots::item(std::size_t channel, Side side, std::uint64_t chunk, std::uint64_t first,
                       std::int64_t item) const {
  const Footprint::Site& site = footprint_.channels[channel].site[side];
  const ChannelSpec& spec = analysis_.spec.channels[channel];
  const auto item_bytes = static_cast<std::int64_t>(spec.item_bytes());
  if (side == Side::host && site.place.kind == Place::Kind::user_memory)
    return site.place.memory + item * item_bytes;
  return values(channel, side, chunk).data() + site.first_item_offset +
         (item - static_cast<std::int64_t>(spec.items_in(first))) * item_bytes;
}

std::span<std::byte> Slots::values(std::size_t channel, Side side, std::uint64_t chunk) const {
  const BlockRange range = footprint_.channels[channel].site[side].values;
  return analysis_.channels[channel].resumed ? shared(side, 0, range) : in_slot(side, chunk, range);
}

std::uint64_t* Slots::offsets(std::size_t channel, Side side, std::uint64_t chunk) const {
  return reinterpret_cast<std::uint64_t*>(
      in_slot(side, chunk, footprint_.channels[channel].site[side].offsets).data());
}

void* Slots::resource(std::size_t resource, std::uint64_t chunk) const {
  if (on_devices_.resources.empty()) return nullptr;
  const std::uint64_t streams = settled_.streams;
  const std::uint64_t stream = device_of(chunk) * streams + turn_of(chunk) % streams;
  return on_devices_.resources[stream * footprint_.workspaces.size() + resource].get();
}

void Slots::label(Recorder& recorder) const {
  for (const Side side : both_sides) {
    const auto name = [&](std::string text, std::span<std::byte> range) {
      recorder.label({std::move(text), side == Side::device ? Memory::device : Memory::pinned,
                      reinterpret_cast<std::uintptr_t>(range.data()), range.size()});
    };
    for (std::uint64_t slot = 0; slot < settled_.slots(); ++slot) {
      for (const std::vector<std::size_t>& sharing : footprint_.buffers[side]) {
        const std::size_t largest = std::ranges::max(
            sharing, {}, [&](std::size_t i) { return values(i, side, slot).size(); });
        name(fmt::format("{}{} (slot {})", analysis_.spec.channels[sharing.front()].name,
                         sharing.size() > 1 ? fmt::format(" and {} more", sharing.size() - 1) : "",
                         slot),
             values(largest, side, slot));
      }
      for (std::size_t i = 0; i < analysis_.channels.size(); ++i) {
        const std::string& channel = analysis_.spec.channels[i].name;
        if (analysis_.channels[i].resumed) name(channel, values(i, side, slot));
        name(fmt::format("offsets of {} (slot {})", channel, slot),
             in_slot(side, slot, footprint_.channels[i].site[side].offsets));
      }
      for (std::size_t i = 0; i < analysis_.residents.size(); ++i) {
        const auto& resident = footprint_.residents[i];
        name(fmt::format("{}resident {} (slot {})",
                         analysis_.residents[i].accumulated() ? "partial of " : "", i, slot),
             in_slot(side, slot, resident.slot_copy[side]));
        if (slot < settled_.devices)
          name(fmt::format("resident {}", i), shared(side, device_of(slot), resident.values[side]));
      }
    }
  }
}

}  // namespace sluice::detail
