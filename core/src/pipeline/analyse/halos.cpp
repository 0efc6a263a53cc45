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

/// The stage reads the channel for all items within `reach`, with the halo of `use`.
void add_reader(PipelineAnalysis& analysis, std::size_t index, const StageSpec& stage,
                const UseSpec& use, Reach reach) {
  ChannelAnalysis& channel = analysis.channels[index];
  if (!stage.whole_image) {
    reach = sum(reach, halo_of(use));
    channel.beyond = widest(channel.beyond, use.halo);
  }
  channel.room = channel.need = widest(channel.need, reach);
  analysis.halo = widest(analysis.halo, channel.room);
}

}  // namespace

void add_up_halos(PipelineAnalysis& analysis) {
  for (std::size_t i = analysis.spec.stages.size(); i-- > 0;) {
    const StageSpec& stage = analysis.spec.stages[i];
    Reach reach;
    Reach own;
    for (const UseSpec& use : stage.uses) {
      if (use.on == On::channel && use.writes)
        reach = widest(reach, analysis.channels[use.id.index].need);
      own = widest(own, use.halo);
    }
    if (stage.whole_image) reach = sum(reach, own);
    reach = {round_up(reach.before, stage.granule), round_up(reach.after, stage.granule)};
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
        analysis.channels[use.id.index].room = reach;
        analysis.halo = widest(analysis.halo, reach);
      } else {
        add_reader(analysis, use.id.index, stage, use, first_reach);
      }
    }
    if (!steps) continue;
    for (const std::size_t between : steps->between)
      add_reader(analysis, between, stage, stage.uses[steps->fed], first_reach);
  }
}

}  // namespace sluice::detail
