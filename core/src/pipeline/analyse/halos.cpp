#include "pipeline/analyse/halos.hpp"

#include <algorithm>

#include "pipeline/analyse/refuse.hpp"

namespace sluice::detail {
namespace {

Reach widest(Reach a, Reach b) {
  return {std::max(a.before, b.before), std::max(a.after, b.after)};
}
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

    for (const UseSpec& use : stage.uses) {
      if (use.on != On::channel) continue;
      ChannelAnalysis& channel = analysis.channels[use.id.index];
      Reach halo = stage.whole_image ? Reach{} : use.halo;
      // At the job's ends `reflect` fills the halo on one side with items from the other side, so
      // both sides need the wider of the two halos.
      if (use.edge == Edge::reflect) halo = widest(halo, {halo.after, halo.before});
      if (!use.writes) channel.need = widest(channel.need, sum(reach, halo));
      channel.room = use.writes ? reach : channel.need;
      analysis.halo = widest(analysis.halo, channel.room);
    }
  }
}

}  // namespace sluice::detail
