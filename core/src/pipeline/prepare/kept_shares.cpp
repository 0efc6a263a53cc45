#include "pipeline/prepare/kept_shares.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include <sluice/error.hpp>

#include "graph/transfer/endpoint.hpp"
#include "pipeline/prepare/budget.hpp"
#include "pipeline/prepare/footprint.hpp"

namespace sluice::detail {
namespace {

/// The most bytes of the widest channel in a kept chunk. A run reports progress and stops only
/// between chunks.
constexpr std::uint64_t most_kept_chunk_bytes = 1_GiB;
/// What the slots may grow by for such chunks.
constexpr std::uint64_t most_kept_chunk_memory = 256_MiB;

std::uint64_t less(std::uint64_t bytes, std::uint64_t taken) {
  return bytes - std::min(bytes, taken);
}

/// Whether nothing but the kept arrays would make a chunk cross the link.
bool only_kept_crosses(const PipelineAnalysis& analysis, const UserMemory& memory) {
  const PipelineSpec& spec = analysis.spec;
  for (std::size_t i = 0; i < spec.channels.size(); ++i) {
    if (analysis.channels[i].on.host || spec.channels[i].ragged) return false;
  }
  for (std::size_t i = 0; i < spec.inputs.size(); ++i) {
    if (!spec.inputs[i].kept && memory.inputs[i] != Memory::device) return false;
  }
  for (std::size_t i = 0; i < spec.outputs.size(); ++i) {
    const OutputSpec& output = spec.outputs[i];
    if (output.on == On::channel && !output.kept && memory.outputs[i] != Memory::device)
      return false;
  }
  return std::ranges::any_of(memory.kept,
                             [](const KeptUse& kept) { return kept.channel.has_value(); });
}

void check_kept(const KeptUse& kept, const RuntimeState& runtime) {
  const KeptArray& array = *kept.array;
  if (array.runtime.get() != &runtime) {
    throw InputError(fmt::format(
        "\"{}\" is kept by another runtime; keep it with the one that runs the job", array.name()));
  }
  const std::optional<Count> budget = array.options.device_memory;
  if (kept.table && budget && *budget < array.bytes()) {
    throw InputError(
        fmt::format("\"{}\" is a table of {}, all of which must be on the device, but its "
                    "budget is {}; raise its device_memory",
                    array.name(), format_size(array.bytes()), format_size(*budget)));
  }
}

/// Stripes are the plan's chunks, so that each of those finds all of its data or none.
KeptLayout layout_for(std::size_t index, const PipelineAnalysis& analysis,
                      const SettledSchedule& settled, std::uint64_t room) {
  const ChannelSpec& channel = analysis.spec.channels[index];
  const std::uint64_t first = channel.items_in(analysis.first);
  const std::uint64_t end = channel.items_in(analysis.first + *analysis.items);
  const std::uint64_t chunk = channel.items_in(settled.chunk);
  if (first == end) return {};
  if (!channel.ragged) {
    const std::uint64_t item = channel.item_bytes();
    return KeptLayout::dealt({first * item, end * item}, chunk * item, settled.devices, room);
  }
  const auto offsets = analysis.spec.inputs[*analysis.channels[index].input].offsets;
  const std::uint64_t value = channel.value.bytes;
  const std::uint64_t typical = std::max<std::uint64_t>(analysis.channels[index].typical, 1);
  return KeptLayout::dealt({offsets[first] * value, offsets[end] * value}, chunk * typical * value,
                           settled.devices, room);
}

}  // namespace

KeptBytes within_plan_budget(const PipelineAnalysis& analysis, const UserMemory& memory,
                             std::uint32_t devices) {
  std::map<const KeptArray*, KeptBytes> each;
  const auto add = [&](const KeptArray& array, bool is_table, bool is_wanted) {
    if (!array.options.within_plan_budget || each.contains(&array)) return;
    const auto layout = array.layout();
    each[&array] = {.held = is_table ? array.bytes()
                            : layout ? layout->largest_block()
                                     : 0,
                    .wanted = is_wanted && !layout ? divide_up(array.bytes(), devices) : 0};
  };
  for (const ResidentSpec& resident : analysis.spec.residents) {
    if (resident.kept) add(*resident.kept, true, false);
  }
  for (const KeptUse& kept : memory.kept) add(*kept.array, false, kept.channel.has_value());
  for (const auto& array : analysis.spec.among_passes.kept) add(*array, false, false);

  KeptBytes all;
  for (const auto& [array, bytes] : each) all = {all.held + bytes.held, all.wanted + bytes.wanted};
  return all;
}

std::optional<std::uint64_t> stripe_items(const PipelineAnalysis& analysis,
                                          const UserMemory& memory) {
  for (const KeptUse& kept : memory.kept) {
    const auto layout = kept.array->layout();
    if (!kept.channel || !layout || layout->stripe() == 0) continue;
    const ChannelSpec& channel = analysis.spec.channels[*kept.channel];
    if (!channel.ragged &&
        layout->stripe() % (channel.item_bytes() * channel.items_in(analysis.granule)) == 0)
      return layout->stripe() / channel.item_bytes() * channel.every;
  }
  return {};
}

std::uint64_t best_kept_chunk(const PipelineAnalysis& analysis, const UserMemory& memory,
                              const Schedule& schedule, SettledSchedule settled) {
  if ((schedule.chunk && !schedule.kept_chunk) || analysis.lead || settled.devices > 1 ||
      settled.chunk >= *analysis.items || !only_kept_crosses(analysis, memory))
    return settled.chunk;

  const auto device_bytes = [&] { return Footprint(analysis, memory, settled).bytes.device; };
  std::uint64_t limit = settled.budget.device;
  std::uint64_t chunks = divide_up(*analysis.items, settled.chunk);
  if (schedule.kept_chunk) {
    chunks = std::min(chunks, *schedule.kept_chunk / settled.chunk);
  } else {
    limit = std::min(limit, device_bytes() + most_kept_chunk_memory);
    for (const ChannelSpec& channel : analysis.spec.channels)
      chunks = std::min(
          chunks, most_kept_chunk_bytes / channel.item_bytes() / channel.items_in(settled.chunk));
  }
  for (; chunks > 1; chunks /= 2) {
    settled.kept_chunk = chunks * settled.chunk;
    if (device_bytes() <= limit) return settled.kept_chunk;
  }
  return settled.chunk;
}

SettledSchedule settle_with_kept(const PipelineAnalysis& analysis, const UserMemory& memory,
                                 const Schedule& schedule, RuntimeState& runtime) {
  for (const KeptUse& kept : memory.kept) check_kept(kept, runtime);
  // While an array has no layout, the slots have room for all of its chunks. What they then leave
  // is safe to give it, and the schedule can only gain from being settled again.
  SettledSchedule settled = settle_schedule(analysis, memory, schedule, runtime);
  if (memory.kept.empty()) return settled;

  bool any_new = false;
  for (const KeptUse& kept : memory.kept) {
    if (!kept.table) continue;
    any_new =
        kept.array->replicate(static_cast<std::uint32_t>(runtime.devices().size())) || any_new;
    kept.array->allocate();
  }
  for (const KeptUse& kept : memory.kept) {
    KeptArray& array = *kept.array;
    if (!kept.channel) continue;
    if (!array.layout()) {
      any_new = true;
      settled.kept_chunk = settled.chunk;
      const std::uint64_t slots =
          std::max({Footprint(analysis, memory, settled).bytes.device, settled.least_device_bytes,
                    analysis.spec.among_passes.block_bytes});
      std::uint64_t room =
          std::min<std::uint64_t>(less(available(runtime, Side::device), slots),
                                  array.options.device_memory.value_or(Sink::unlimited));
      if (array.options.within_plan_budget && schedule.device_memory) {
        const std::uint64_t held = within_plan_budget(analysis, memory, settled.devices).held;
        room = std::min(room, less(*schedule.device_memory, slots + held));
      }
      // A home on the device needs no second copy there.
      if (kind_of(memory.backend, array.home().source()) == Memory::device) room = 0;
      array.lay_out(layout_for(*kept.channel, analysis, settled, room));
    }
    array.allocate();
  }
  return any_new ? settle_schedule(analysis, memory, schedule, runtime) : settled;
}

}  // namespace sluice::detail
