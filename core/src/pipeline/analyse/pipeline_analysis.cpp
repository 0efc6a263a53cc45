#include "pipeline/analyse/pipeline_analysis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <ranges>

#include <sluice/error.hpp>

#include "graph/transfer/endpoint.hpp"
#include "pipeline/analyse/halos.hpp"
#include "pipeline/analyse/input_stages.hpp"
#include "pipeline/analyse/lengths.hpp"
#include "pipeline/analyse/refuse.hpp"
#include "pipeline/analyse/time_steps.hpp"
#include "pipeline/small_kernels.hpp"

namespace sluice::detail {
namespace {

using Kind = StageSpec::Kind;

/// Keeps sums of halos far from overflow.
constexpr std::uint64_t most_halo = std::uint64_t{1} << 32;
constexpr std::uint64_t most_job_halo = std::uint64_t{1} << 48;

void check_use(const PipelineSpec& spec, const StageSpec& stage, const UseSpec& use) {
  if (stage.kind == Kind::source && !(use.on == On::channel && use.writes))
    refuse(stage, "may only write channels; do the rest in a stage");
  if (stage.kind == Kind::sink && !(use.on == On::channel && !use.writes && !use.halo.any())) {
    refuse(stage, "may only read channels, with no halo; do the rest in a stage");
  }
  if (stage.kind == Kind::host && use.on == On::resource)
    refuse(stage, "uses a resource, which belongs to a stream; make it a device stage");
  const std::uint64_t halo = std::max(use.halo.before, use.halo.after);
  if (halo > most_halo)
    refuse(stage, "has a halo of more than 2^32 items; make that data a resident");
  if (halo != 0 && spec.channels[use.id.index].every > most_job_halo / halo)
    refuse(stage, "has a halo of more than 2^48 of the job's items; make that data a resident");
  if ((is_slot_copy(use.on) || use.edge == Edge::constant) &&
      use.value.size() > most_pattern_bytes) {
    refuse(stage,
           "has a constant or identity of {} bytes, but the most is {}; use several smaller values",
           use.value.size(), most_pattern_bytes);
  }
  if (use.copies == 0) refuse(stage, "accumulates into 0 copies; make that at least 1");
}

void follow_channel(PipelineAnalysis& analysis, std::size_t index, const UseSpec& use) {
  const StageSpec& stage = analysis.spec.stages[index];
  const std::string& name = analysis.spec.channels[use.id.index].name;
  ChannelAnalysis& channel = analysis.channels[use.id.index];
  if (use.writes && (channel.input || channel.producer)) {
    refuse(stage, "writes \"{}\", which already has its values; write a new channel", name);
  }
  if (!use.writes && (!(channel.input || channel.producer) || channel.producer == index)) {
    refuse(stage, "reads \"{}\" before anything has written it; add the stage that writes it first",
           name);
  }
  // An edge rule writes the halo beyond the job's ends into the channel's own buffer. A stage that
  // reads the channel twice gets that one buffer twice, so both reads must want the same values
  // there.
  const auto clashes = [&](const UseSpec& other) {
    if (other.on != On::channel || other.id.index != use.id.index) return false;
    const Reach one = analysis.filled(index, use);
    const Reach two = analysis.filled(index, other);
    return (std::min(one.before, two.before) != 0 || std::min(one.after, two.after) != 0) &&
           (other.edge != use.edge || (use.edge == Edge::constant && other.value != use.value));
  };
  if (std::ranges::any_of(stage.uses, clashes))
    refuse(stage, "reads \"{}\" under two edge rules; make that two stages", name);
  if (use.writes) {
    channel.producer = index;
    channel.home = side_of(stage);
  }
  channel.readers += use.writes ? 0 : 1;
  channel.last_reader =
      std::max(channel.last_reader, stage.kind == Kind::sink ? analysis.spec.stages.size() : index);
  channel.on[side_of(stage)] = channel.viewed[side_of(stage)] = true;
  if (stage.kind == Kind::device) {
    channel.trusted = channel.trusted && stage.trusted;
    channel.elementwise = channel.elementwise && stage.elementwise;
  }
}

void follow_resident(PipelineAnalysis& analysis, const StageSpec& stage, const UseSpec& use) {
  ResidentAnalysis& resident = analysis.residents[use.id.index];
  const std::optional<UseSpec>& earlier = resident.slot_copy;
  const bool in_slots = is_slot_copy(use.on);
  if (analysis.spec.residents[use.id.index].kept && use.writes) {
    refuse(stage,
           "changes a kept table, which stages may only read; change a resident of its own, "
           "and make the kept array that resident's output");
  }
  const bool used = resident.on.device || resident.on.host;
  const bool alike = earlier && in_slots && resident.on[side_of(stage)] &&
                     earlier->copies == use.copies && earlier->value == use.value;
  if (used && (in_slots || earlier) && !alike) {
    if (use.on == On::partial || resident.accumulated()) {
      refuse(
          stage,
          "shares a resident that is accumulated, and so has its value only after the last chunk; "
          "use updates, or a second pipeline");
    }
    refuse(stage,
           "shares a resident that is used per_slot, which all its stages must do, and all on the "
           "device or all on the host; use a second resident, or a channel");
  }
  resident.on[side_of(stage)] = true;
  resident.updated = resident.updated || (use.writes && !in_slots);
  if (use.on == On::partial || (in_slots && !earlier)) resident.slot_copy = use;
}

void follow_data(PipelineAnalysis& analysis, Backend backend) {
  const PipelineSpec& spec = analysis.spec;
  for (std::size_t i = 0; i < spec.inputs.size(); ++i)
    analysis.channels[spec.inputs[i].channel].input = i;
  for (std::size_t i = 0; i < spec.stages.size(); ++i) {
    const StageSpec& stage = spec.stages[i];
    if (stage.granule == 0 || stage.granule > most_halo)
      refuse(stage, "has a granule of {}; it must be 1 to 2^32", stage.granule);
    const std::uint64_t granule = analysis.stage_rates.emplace_back(spec, stage).granule;
    analysis.granule = checked_product(
        analysis.granule, granule / std::gcd(analysis.granule, granule), "the granule");
    for (const UseSpec& use : stage.uses) {
      check_use(spec, stage, use);
      if (use.on == On::channel) follow_channel(analysis, i, use);
      if (use.on == On::resident || is_slot_copy(use.on)) follow_resident(analysis, stage, use);
    }
    // After the uses: a reduction whose total is too large has no kernel, and its size is the
    // cause.
    if (stage.kind == Kind::device)
      check_body(backend, title(stage), bool(stage.on_gpu), bool(stage.on_cpu));
  }
  for (const OutputSpec& output : spec.outputs) {
    if (output.on != On::channel) continue;
    ChannelAnalysis& channel = analysis.channels[output.index];
    if (!channel.input && !channel.producer) {
      throw InputError(
          fmt::format("\"{}\" is an output, but nothing writes it; add a stage that does",
                      spec.channels[output.index].name));
    }
    ++channel.readers;
    channel.last_reader = spec.stages.size();
    if (!output.sink.seekable || !channel.on.device) channel.on.host = true;
  }
  for (ChannelAnalysis& channel : analysis.channels) {
    if (channel.input) channel.home = channel.on.host ? Side::host : Side::device;
  }
}

void choose_lead(PipelineAnalysis& analysis) {
  const PipelineSpec& spec = analysis.spec;
  bool ragged_lead = false;
  for (std::size_t i = 0; i < spec.stages.size(); ++i) {
    const StageSpec& stage = spec.stages[i];
    if (stage.kind != Kind::source) continue;
    const bool ragged = std::ranges::any_of(
        stage.uses, [&](const UseSpec& use) { return spec.channels[use.id.index].ragged; });
    if (ragged && ragged_lead)
      refuse(stage,
             "is a second source of records, but only one can decide where chunks end; fill all "
             "ragged channels from one source");
    if (ragged && analysis.halo.any())
      refuse(stage, "is ragged, so the job can have no halo; split it into two pipelines");
    // The source with the most items tells the job's length best.
    const bool finer = !analysis.lead ||
                       (!ragged_lead &&
                        analysis.stage_rates[i].every < analysis.stage_rates[*analysis.lead].every);
    if (ragged || (!stage.items && finer)) analysis.lead = i;
    ragged_lead = ragged_lead || ragged;
  }
  if (!analysis.lead && !analysis.items)
    throw InputError("the pipeline has no input; add one with input, indices or source");
  if (!analysis.lead) return;

  for (const InputSpec& input : spec.inputs) {
    const ChannelSpec& channel = spec.channels[input.channel];
    if (channel.ragged) {
      refuse(spec.stages[*analysis.lead],
             "decides where chunks end, so ragged input \"{}\" may not fit them; fill it from that "
             "source",
             channel.name);
    }
  }
  // The lead reads ahead by the widest halo. Otherwise a stage could not know whether the items
  // after a chunk are still to come, or lie beyond the job's end, where the stage's edge rule
  // supplies them. Where the tail is dropped, only a whole period shows that its items stay.
  const std::uint64_t ahead = round_up(
      analysis.halo.after,
      analysis.rates.drops ? analysis.rates.period : analysis.stage_rates[*analysis.lead].period);
  analysis.reach[*analysis.lead].after = ahead;
  for (const UseSpec& use : spec.stages[*analysis.lead].uses)
    analysis.channels[use.id.index].room.after = spec.channels[use.id.index].items_in(ahead);
}

void measure_records(PipelineAnalysis& analysis) {
  for (std::size_t i = 0; i < analysis.channels.size(); ++i) {
    const ChannelSpec& spec = analysis.spec.channels[i];
    ChannelAnalysis& channel = analysis.channels[i];
    if (spec.ragged && channel.input && *analysis.items != 0) {
      const auto offsets = analysis.spec.inputs[*channel.input].offsets;
      channel.typical = divide_up(offsets.back() - offsets.front(), offsets.size() - 1);
      for (std::size_t k = 1; k < offsets.size(); ++k)
        channel.longest = std::max(channel.longest, offsets[k] - offsets[k - 1]);
    } else if (spec.ragged && channel.producer && channel.producer == analysis.lead) {
      channel.typical = spec.typical;
      channel.longest = spec.width;
    }
  }
}

void check_distinct_outputs(const PipelineSpec& spec) {
  for (const OutputSpec& output : spec.outputs) {
    for (const OutputSpec& earlier : std::span(spec.outputs.data(), &output))
      check_distinct(earlier.sink, output.sink);
  }
}

/// Narrows the items to this rank's share. Shares are whole granules, and the first ones get a
/// granule more where those do not divide evenly.
void take_share(PipelineAnalysis& analysis) {
  const auto [index, of] = analysis.spec.share;
  if (of == 1) return;
  const std::uint64_t granules = divide_up(*analysis.length, analysis.granule);
  const auto start = [&, shares = of](std::uint64_t share) {
    const std::uint64_t before = granules / shares * share + std::min(granules % shares, share);
    return std::min(before * analysis.granule, *analysis.length);
  };
  analysis.first = start(index);
  analysis.items = start(index + 1) - analysis.first;
}

}  // namespace

std::string title(const StageSpec& stage) {
  const char* const kind = stage.kind == Kind::source ? "source"
                           : stage.kind == Kind::sink ? "sink"
                                                      : "stage";
  return fmt::format("{} \"{}\"", kind, stage.name);
}

PipelineAnalysis::PipelineAnalysis(PipelineSpec pipeline, Backend backend, bool in_order)
    : spec(std::move(pipeline)),
      rates(spec),
      granule(std::lcm(rates.period, spec.granule)),
      items(common_length(spec, rates)),
      length(items) {
  check_distinct_outputs(spec);
  if (rates.drops && length) cut_inputs(spec, *length);
  turn_ordered_inputs_into_sources(spec, rates);
  channels.resize(spec.channels.size());
  residents.resize(spec.residents.size());
  reach.resize(spec.stages.size());
  steps.resize(spec.stages.size());
  follow_data(*this, backend);
  analyse_time_steps(*this, in_order);
  add_up_halos(*this);
  choose_lead(*this);
  measure_records(*this);
  take_share(*this);
}

Side PipelineAnalysis::output_side(const OutputSpec& output) const {
  const BySide<bool>& on = channels[output.index].on;
  return on.host && !(output.kept && on.device) ? Side::host : Side::device;
}

Reach PipelineAnalysis::filled(std::size_t stage, const UseSpec& use) const {
  const StageSpec& of = spec.stages[stage];
  const ChannelSpec& channel = spec.channels[use.id.index];
  if (use.writes || channel.ragged || of.whole_image || of.kind == Kind::sink) return {};
  const std::uint64_t padding = rates.pads ? channel.items_in(stage_rates[stage].period) - 1 : 0;
  return {use.halo.before, use.halo.after + padding};
}

Reach PipelineAnalysis::neighbours(std::size_t stage, const UseSpec& use) const {
  const Reach ends = filled(stage, use);
  return use.edge == Edge::reflect ? widest(use.halo, {ends.after, ends.before}) : use.halo;
}

Reach PipelineAnalysis::widest_halo(std::size_t stage) const {
  Reach most;
  for (const UseSpec& use : spec.stages[stage].uses) {
    if (use.on == On::channel)
      most = widest(most, in_job_items(use.halo, spec.channels[use.id.index]));
  }
  return most;
}

bool PipelineAnalysis::resumes() const {
  return std::ranges::any_of(channels, &ChannelAnalysis::resumed);
}

bool PipelineAnalysis::iterates() const {
  return std::ranges::any_of(spec.stages, [](const StageSpec& stage) { return stage.steps > 1; });
}

}  // namespace sluice::detail
