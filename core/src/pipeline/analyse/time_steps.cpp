#include "pipeline/analyse/time_steps.hpp"

#include <algorithm>

#include "pipeline/analyse/refuse.hpp"

namespace sluice::detail {
namespace {

/// Keeps the places of items far from overflow.
constexpr std::uint64_t most_reach = std::uint64_t{1} << 48;

void check_can_iterate(const PipelineAnalysis& analysis, const StageSpec& stage) {
  const std::size_t fed = first_read(stage);
  const std::size_t result = first_written(stage);
  if (std::max(fed, result) == stage.uses.size())
    refuse(stage, "iterates, so it must read a channel and write one; add those accesses");
  for (const UseSpec& use : stage.uses) {
    if (use.on == On::channel && analysis.spec.channels[use.id.index].ragged)
      refuse(stage, "iterates, so it cannot use a ragged channel; make that a table");
    const bool updated = use.on == On::resident && analysis.residents[use.id.index].updated;
    if (updated || (use.writes && use.on != On::resource && &use != &stage.uses[result])) {
      refuse(stage,
             "iterates, so it may write only the one channel that its next step reads, and "
             "use no state; put several fields in one value, and reduce in a later stage");
    }
  }
  const ChannelSpec& from = analysis.spec.channels[stage.uses[fed].id.index];
  const ChannelSpec& to = analysis.spec.channels[stage.uses[result].id.index];
  if (from.width != to.width || from.every != to.every || from.value.bytes != to.value.bytes ||
      from.value.type != to.value.type) {
    refuse(
        stage,
        "iterates, so its next step reads \"{}\" in place of \"{}\"; give both one type and width, "
        "and one rate",
        to.name, from.name);
  }
}

/// How much further than the step after it each step must reach.
Reach growth_of(const PipelineAnalysis& analysis, std::size_t index, bool resumes) {
  const StageSpec& stage = analysis.spec.stages[index];
  const UseSpec& fed = stage.uses[first_read(stage)];
  Reach halo = in_job_items(analysis.neighbours(index, fed), analysis.spec.channels[fed.id.index]);
  if (stage.whole_image) halo = widest(halo, analysis.widest_halo(index));
  // A step that resumes needs the lead of the halo before as well as of the halo after: the step
  // two later overwrites its values, and must stay behind all that the step between has yet to
  // read.
  if (resumes) halo = {0, std::max(halo.before, halo.after)};
  return rounded_up(halo, analysis.stage_rates[index].granule);
}

}  // namespace

void analyse_time_steps(PipelineAnalysis& analysis, bool in_order) {
  PipelineSpec& spec = analysis.spec;
  for (std::size_t i = 0; i < spec.stages.size(); ++i) {
    const StageSpec& stage = spec.stages[i];
    if (!stage.iterates) continue;
    check_can_iterate(analysis, stage);
    analysis.carries_halos = in_order;
    TimeSteps& steps =
        analysis.steps[i].emplace(TimeSteps{first_read(stage), first_written(stage)});
    if (stage.steps < 2) continue;

    // A kernel for whole images spoils the rows next to those that it computes, which an earlier
    // chunk has left there. And a rank's first chunk has no earlier one.
    steps.resumes =
        in_order && spec.share.of == 1 && !stage.whole_image && stage.uses[steps.fed].halo.any();
    steps.growth = growth_of(analysis, i, steps.resumes);
    if (std::max(steps.growth.before, steps.growth.after) > most_reach / stage.steps) {
      refuse(stage,
             "takes so many steps that its halos add up to more than 2^48 items; take fewer in "
             "each run");
    }

    ChannelSpec channel = spec.channels[stage.uses[steps.result].id.index];
    channel.name += " between steps";
    while (steps.between.size() < std::min<std::uint64_t>(stage.steps - 1, 2)) {
      steps.between.push_back(spec.channels.size());
      spec.channels.push_back(channel);
      ChannelAnalysis& added = analysis.channels.emplace_back();
      added.producer = i;
      added.last_reader = i;
      added.home = side_of(stage);
      added.on[added.home] = added.viewed[added.home] = true;
      added.resumed = steps.resumes;
    }
  }
}

}  // namespace sluice::detail
