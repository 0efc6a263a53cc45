#include "pipeline/prepare/actions.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "graph/transfer/transfers.hpp"
#include "pipeline/analyse/lengths.hpp"

namespace sluice::detail {
namespace {

class Lister {
 public:
  Lister(const PipelineAnalysis& analysis, const Footprint& footprint)
      : analysis_(analysis),
        footprint_(footprint),
        present_(analysis.channels.size()),
        counted_(analysis.channels.size()) {
    bring_inputs();
    pass_ = Role::compute;
    apply(StageSpec::Kind::device, StageSpec::Kind::host);
    pass_ = Role::download;
    store_outputs();
    apply(StageSpec::Kind::sink, StageSpec::Kind::sink);
    // Count every ragged channel, since an overflow is an error even where the values never leave
    // the device.
    for (std::size_t i = 0; i < analysis.channels.size(); ++i) count(i);
    for (std::size_t i = 0; i < analysis.residents.size(); ++i) {
      if (analysis.residents[i].updated) hold_state(i);
    }
  }

  std::vector<Action> actions;

 private:
  void add(Action::Kind kind, std::size_t index, Side side = Side::host) {
    actions.push_back({kind, index, side, pass_, actions.size()});
  }

  /// Whether every chunk uses the channel where it lies in that memory.
  bool is_always_at(std::size_t channel, Side side, const void* memory) const {
    const Place& place = footprint_.channels[channel].site[side].place;
    return place.kind == Place::Kind::user_memory && place.buffered == Place::Buffered::none &&
           place.memory == memory;
  }

  void count(std::size_t channel) {
    if (!analysis_.spec.channels[channel].ragged || !analysis_.channels[channel].producer ||
        counted_[channel])
      return;
    counted_[channel] = true;
    add(Action::Kind::count, channel);
  }

  void bring(std::size_t channel, Side side) {
    if (side == analysis_.channels[channel].home || present_[channel][side]) return;
    present_[channel][side] = true;
    count(channel);
    add(Action::Kind::move, channel, side);
  }

  void bring_inputs() {
    const PipelineSpec& spec = analysis_.spec;
    if (analysis_.lead) {
      add(Action::Kind::read, *analysis_.lead);
      add(Action::Kind::size, *analysis_.lead);
    }
    for (std::size_t i = 0; i < spec.stages.size(); ++i) {
      if (spec.stages[i].kind == StageSpec::Kind::source && i != analysis_.lead)
        add(Action::Kind::read, i);
    }
    for (std::size_t i = 0; i < analysis_.channels.size(); ++i) {
      const ChannelAnalysis& channel = analysis_.channels[i];
      for (const Side side : both_sides) {
        if (!channel.input || !channel.on[side]) continue;
        if (!is_always_at(i, side, spec.inputs[*channel.input].source.memory))
          add(Action::Kind::load, *channel.input, side);
        present_[i][side] = true;
      }
      const bool from_source =
          channel.producer && spec.stages[*channel.producer].kind == StageSpec::Kind::source;
      if (from_source && channel.on.device) bring(i, Side::device);
    }
  }

  void apply(StageSpec::Kind one, StageSpec::Kind other) {
    for (std::size_t i = 0; i < analysis_.spec.stages.size(); ++i) {
      const StageSpec& stage = analysis_.spec.stages[i];
      if (stage.kind != one && stage.kind != other) continue;
      for (const UseSpec& use : stage.uses) {
        if (use.on == On::channel && !use.writes) bring(use.id.index, side_of(stage));
      }
      add(Action::Kind::apply, i, side_of(stage));
    }
  }

  void store_outputs() {
    for (std::size_t i = 0; i < analysis_.spec.outputs.size(); ++i) {
      const OutputSpec& output = analysis_.spec.outputs[i];
      if (output.on != On::channel) continue;
      const Side side = analysis_.output_side(output);
      bring(output.index, side);
      count(output.index);
      if (!is_always_at(output.index, side, output.sink.memory)) add(Action::Kind::store, i, side);
    }
  }

  /// A chunk holds carried state from the first stage that uses it to the last. So each of those
  /// stages waits until the chunk before has been through the last of them.
  void hold_state(std::size_t resident) {
    const auto uses_it = [&](const UseSpec& use) {
      return use.on == On::resident && use.id.index == resident;
    };
    std::size_t last = 0;
    for (std::size_t i = actions.size(); i-- > 0;) {
      Action& action = actions[i];
      if (action.kind != Action::Kind::apply ||
          std::ranges::none_of(analysis_.spec.stages[action.index].uses, uses_it))
        continue;
      last = std::max(last, i);
      action.follows = std::max(action.follows, last);
    }
  }

  const PipelineAnalysis& analysis_;
  const Footprint& footprint_;
  std::vector<BySide<bool>> present_;
  std::vector<bool> counted_;
  Role pass_ = Role::upload;
};

std::string route(std::optional<Memory> kind, Side side, const SettledSchedule& settled) {
  if (side == Side::host) return "on the host";
  if (kind == Memory::device) return "within the device";
  if (!kind || is_staged(*kind, settled.staging)) return "through the pinned ring";
  return kind == Memory::pageable ? "as ordinary memory, which holds the host" : "directly";
}

/// Which of an input's or an output's chunks are copied, if not all.
std::string unless(const Place& place, bool is_kept, Side side) {
  if (side == Side::host) return "";
  if (is_kept) return ", unless it is kept";
  return place.kind == Place::Kind::user_memory ? ", unless it can be used where it lies" : "";
}

std::string steps_of(const PipelineAnalysis& analysis, std::size_t index) {
  const std::uint64_t steps = analysis.spec.stages[index].steps;
  if (steps == 1) return "";
  const TimeSteps& how = *analysis.steps[index];
  return fmt::format(" {} times{}", steps,
                     how.resumes        ? ", going on where the chunk before stopped"
                     : how.growth.any() ? ", computing its own halos"
                                        : "");
}

}  // namespace

std::vector<Action> actions_of(const PipelineAnalysis& analysis, const Footprint& footprint) {
  return Lister(analysis, footprint).actions;
}

std::vector<std::string> describe(const std::vector<Action>& actions,
                                  const PipelineAnalysis& analysis, const UserMemory& memory,
                                  const SettledSchedule& settled, const Footprint& footprint) {
  const PipelineSpec& spec = analysis.spec;
  std::vector<std::string> lines;
  for (const auto& [kind, index, side, pass, follows] : actions) {
    const bool on_device = side == Side::device;
    if (kind == Action::Kind::load) {
      const InputSpec& input = spec.inputs[index];
      lines.push_back(fmt::format(
          "{} {}, {}{}", on_device ? "upload" : "read", spec.channels[input.channel].name,
          route(memory.inputs[index], side, settled),
          unless(footprint.channels[input.channel].site[side].place, bool(input.kept), side)));
    } else if (kind == Action::Kind::store) {
      const OutputSpec& output = spec.outputs[index];
      const Place& place = footprint.channels[output.index].site[side].place;
      lines.push_back(fmt::format(
          "{} {}, {}{}", on_device ? "download" : "write", name_of(spec, output),
          route(memory.outputs[index], side, settled),
          unless(place.memory == output.sink.memory ? place : Place{}, bool(output.kept), side)));
    } else if (kind == Action::Kind::move) {
      lines.push_back(
          fmt::format("{} {}", on_device ? "upload" : "download", spec.channels[index].name));
    } else if (kind == Action::Kind::read || kind == Action::Kind::apply) {
      const std::uint64_t every = analysis.stage_rates[index].every;
      const Reach reach{analysis.reach[index].before / every, analysis.reach[index].after / every};
      lines.push_back(fmt::format("run {} on the {}{}{}", title(spec.stages[index]),
                                  on_device ? "device" : "host", steps_of(analysis, index),
                                  reach.any() ? fmt::format(", with {} items before and {} after",
                                                            reach.before, reach.after)
                                              : ""));
    }
  }
  return lines;
}

}  // namespace sluice::detail
