#include "pipeline/analyse/item_costs.hpp"

#include <algorithm>

#include "model/costs.hpp"
#include "pipeline/analyse/places.hpp"

namespace sluice::detail {
namespace {

// These were read off sweeps on an H100 and an H200.

/// The gaps between one chunk's copies, and between two of its steps.
constexpr double chunk_overhead_ms = 0.006;
constexpr double step_overhead_ms = 0.004;

/// For each of the job's items.
double values_per_item(const PipelineAnalysis& analysis, std::size_t index) {
  const ChannelSpec& spec = analysis.spec.channels[index];
  if (spec.per_value_of)
    return static_cast<double>(spec.width) * values_per_item(analysis, *spec.per_value_of);
  const std::uint64_t typical = analysis.channels[index].typical;
  return static_cast<double>(typical != 0 ? typical : spec.width) / static_cast<double>(spec.every);
}

double item_bytes(const PipelineAnalysis& analysis, std::size_t index) {
  return values_per_item(analysis, index) *
         static_cast<double>(analysis.spec.channels[index].value.bytes);
}

/// What a chunk's halos cost, in work that is done again or in the copies that hand them on.
double halo_ms(const ItemCosts& costs, const PipelineAnalysis& analysis, const Profile& profile) {
  const std::uint64_t halo = analysis.halo.before + analysis.halo.after;
  if (!analysis.iterates()) return static_cast<double>(halo) * costs.slowest_ms();
  const auto items = static_cast<double>(std::min(halo, analysis.length.value_or(halo)));
  // The halos of the input and of two channels between steps are read and written.
  if (analysis.resumes()) return items * device_ms({.bytes = 6 * costs.widest}, profile);
  // The average step computes half of the widest halo.
  return items * std::max(costs.kernel_ms / 2, analysis.carries_halos ? 0 : costs.up_ms);
}

}  // namespace

ItemCosts::ItemCosts(const PipelineAnalysis& analysis, const UserMemory& memory,
                     const Profile& profile) {
  const PipelineSpec& spec = analysis.spec;
  zero_copy = !spec.stages.empty() && std::ranges::all_of(spec.stages, &StageSpec::elementwise);
  const auto cross = [&](bool upward, std::size_t channel, double bytes,
                         std::optional<Memory> kind) {
    if (kind == Memory::device) return;
    (upward ? up : down) += bytes;
    ++tasks;
    if (kind == Memory::pageable) (upward ? pageable_up : pageable_down) += bytes;
    if (!kind || kind == Memory::partly_pinned) (upward ? ring_up : ring_down) += bytes;
    zero_copy = zero_copy && analysis.channels[channel].readers == 1 &&
                place_of(analysis, memory, channel, Side::device, {.zero_copy = true}).kind ==
                    Place::Kind::user_memory;
  };

  for (std::size_t i = 0; i < analysis.channels.size(); ++i) {
    const ChannelAnalysis& channel = analysis.channels[i];
    const bool has_offsets = spec.channels[i].ragged && !spec.channels[i].total_only;
    const double offsets =
        has_offsets ? sizeof(std::uint64_t) / static_cast<double>(spec.channels[i].every) : 0;
    widest = std::max(widest, item_bytes(analysis, i) + offsets);
    if (channel.input && channel.on.device) {
      cross(true, i, item_bytes(analysis, i), memory.inputs[*channel.input]);
      if (offsets != 0) cross(true, i, offsets, Memory::pageable);
    } else if (channel.on.device && channel.on.host) {
      cross(channel.home == Side::host, i, item_bytes(analysis, i) + offsets, Memory::pinned);
    }
  }
  for (std::size_t i = 0; i < spec.outputs.size(); ++i) {
    const OutputSpec& output = spec.outputs[i];
    if (output.on == On::channel && analysis.output_side(output) == Side::device) {
      cross(false, output.index, item_bytes(analysis, output.index), memory.outputs[i]);
    }
  }

  for (std::size_t i = 0; i < spec.residents.size(); ++i) {
    const std::uint64_t bytes = spec.residents[i].bytes();
    const bool is_ordinary = !spec.residents[i].kept || memory.tables[i] == Memory::pageable;
    if (analysis.residents[i].crosses_link() && is_ordinary && bytes > most_pinned_state)
      resident_bytes += static_cast<double>(bytes);
  }

  const bool duplex = up > 0 && down > 0 && profile.copy_engines >= 2;
  up_ms = ms_at(up, duplex ? profile.duplex_upload_gb_s : profile.upload_gb_s);
  down_ms = ms_at(down, duplex ? profile.duplex_download_gb_s : profile.download_gb_s);
  bool device_before = false;
  bool host_after_device = false;
  for (std::size_t i = 0; i < spec.stages.size(); ++i) {
    const StageSpec& stage = spec.stages[i];
    Cost cost = cost_of(stage, 1 / static_cast<double>(analysis.stage_rates[i].every));
    const bool bytes_declared = cost.bytes != 0;
    const auto steps = static_cast<double>(std::max<std::uint64_t>(stage.steps, 1));
    tasks += steps;
    later_steps += steps - 1;
    for (const UseSpec& use : stage.uses) {
      if (use.on == On::channel && use.writes && spec.channels[use.id.index].ragged) tasks += 4;
      if (use.on == On::channel && !bytes_declared)
        cost.bytes += item_bytes(analysis, use.id.index);
    }
    if (stage.kind == StageSpec::Kind::device) {
      const double ms = steps * device_ms(cost, profile);
      // Too many chunks cost little and too few a lot, so a kernel with no declared cost counts as
      // at least a quarter of the slower copy.
      kernel_ms +=
          stage.cost || stage.elementwise ? ms : std::max(ms, std::max(up_ms, down_ms) / 4);
      round_trip = round_trip || host_after_device;
      device_before = true;
    } else {
      const double ms = steps * thread_ms(cost, profile);
      const bool serial = std::ranges::any_of(
          stage.uses, [](const UseSpec& use) { return use.on == On::resident && use.writes; });
      host_ms += ms;
      if (stage.kind == StageSpec::Kind::host && !serial) parallel_ms += ms;
      host_stages = host_stages || stage.kind == StageSpec::Kind::host;
      host_after_device =
          host_after_device || (device_before && stage.kind == StageSpec::Kind::host);
    }
  }
  for (const OutputSpec& output : spec.outputs) {
    if (output.on == On::channel && !output.sink.seekable)
      host_ms += thread_ms({.bytes = item_bytes(analysis, output.index)}, profile);
  }
  chunk_ms =
      chunk_overhead_ms + halo_ms(*this, analysis, profile) +
      step_overhead_ms *
          std::min(later_steps, static_cast<double>(analysis.length.value_or(Sink::unlimited)));
}

}  // namespace sluice::detail
