#include "pipeline/analyse/halos.hpp"

#include <algorithm>

#include "pipeline/analyse/refuse.hpp"

namespace sluice::detail {
namespace {

Reach sum(Reach a, Reach b) { return {a.before + b.before, a.after + b.after}; }

/// Neighbouring chunks each compute the items of a halo, so the stage sees those items twice. That
/// is right only for a stage that is neither stateful nor ragged.
void check_repeatable(const PipelineAnalysis& analysis, const StageSpec& stage) {
  for (const UseSpec& use : stage.uses) {
    const bool ragged = use.on == On::channel && analysis.spec.channels[use.id.index].ragged;
    const bool stateful = is_slot_copy(use.on) ||
                          (use.on == On::resident && analysis.residents[use.id.index].updated);
    if (ragged || stateful) {
      refuse(stage,
             "is {}, so it cannot compute a halo, which a later stage or whole_image asks for; "
             "split the job into two pipelines there",
             ragged ? "ragged" : "stateful");
    }
  }
}

/// The stage reads the channel for all of the job's items within `reach`, with the halo of `use`.
void add_reader(PipelineAnalysis& analysis, std::size_t index, std::size_t stage,
                const UseSpec& use, Reach reach) {
  const ChannelSpec& spec = analysis.spec.channels[index];
  ChannelAnalysis& channel = analysis.channels[index];
  Reach own{spec.items_in(reach.before), spec.items_in(reach.after)};
  if (!analysis.spec.stages[stage].whole_image) own = sum(own, analysis.neighbours(stage, use));
  channel.beyond = widest(channel.beyond, analysis.filled(stage, use));
  channel.room = channel.need = widest(channel.need, own);
  analysis.halo = widest(analysis.halo, in_job_items(channel.room, spec));
}

}  // namespace

void add_up_halos(PipelineAnalysis& analysis) {
  for (std::size_t i = analysis.spec.stages.size(); i-- > 0;) {
    const StageSpec& stage = analysis.spec.stages[i];
    Reach reach;
    for (const UseSpec& use : stage.uses) {
      if (use.on != On::channel || !use.writes) continue;
      reach = widest(reach, in_job_items(analysis.channels[use.id.index].need,
                                         analysis.spec.channels[use.id.index]));
    }
    if (stage.whole_image) reach = sum(reach, analysis.widest_halo(i));
    reach = rounded_up(reach, analysis.stage_rates[i].granule);
    if (reach.any()) check_repeatable(analysis, stage);
    analysis.reach[i] = reach;

    // The first of its steps reaches furthest.
    const std::optional<TimeSteps>& steps = analysis.steps[i];
    const std::uint64_t earlier = std::max<std::uint64_t>(stage.steps, 1) - 1;
    const Reach growth = steps ? steps->growth : Reach{};
    const Reach first_reach = sum(reach, {earlier * growth.before, earlier * growth.after});
    for (const UseSpec& use : stage.uses) {
      if (use.on != On::channel) continue;
      if (use.writes) {
        const ChannelSpec& spec = analysis.spec.channels[use.id.index];
        analysis.channels[use.id.index].room = {spec.items_in(reach.before),
                                                spec.items_in(reach.after)};
        analysis.halo = widest(analysis.halo, reach);
      } else {
        add_reader(analysis, use.id.index, i, use, first_reach);
      }
    }
    if (!steps) continue;
    for (const std::size_t between : steps->between)
      add_reader(analysis, between, i, stage.uses[steps->fed], first_reach);
  }
}

}  // namespace sluice::detail
