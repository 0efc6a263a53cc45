#include "pipeline/actions.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "graph/transfers.hpp"
#include "pipeline/lengths.hpp"

namespace sluice::detail {
namespace {

using Kind = Action::Kind;

class Lister {
 public:
  Lister(const Flow& flow, const Footprint& footprint)
      : flow_(flow),
        footprint_(footprint),
        present_(flow.channels.size()),
        counted_(flow.channels.size()) {
    bring_inputs();
    pass_ = Role::compute;
    apply(StageSpec::Kind::device, StageSpec::Kind::host);
    pass_ = Role::download;
    store_outputs();
    apply(StageSpec::Kind::sink, StageSpec::Kind::sink);
    // An overflow is an error even where the values never leave the device.
    for (std::size_t i = 0; i < flow.channels.size(); ++i) count(i);
    for (std::size_t i = 0; i < flow.residents.size(); ++i) {
      if (flow.residents[i].updated) hold_state(i);
    }
  }

  std::vector<Action> actions;

 private:
  void add(Kind kind, std::size_t index, Side side = Side::host) {
    actions.push_back({kind, index, side, pass_, actions.size()});
  }

  void count(std::size_t channel) {
    if (!flow_.spec.channels[channel].ragged || !flow_.channels[channel].producer ||
        counted_[channel])
      return;
    counted_[channel] = true;
    add(Kind::count, channel);
  }

  void bring(std::size_t channel, Side side) {
    if (side == flow_.channels[channel].home || present_[channel][side]) return;
    present_[channel][side] = true;
    count(channel);
    add(Kind::move, channel, side);
  }

  void bring_inputs() {
    const PipelineSpec& spec = flow_.spec;
    if (flow_.lead) {
      add(Kind::read, *flow_.lead);
      add(Kind::size, *flow_.lead);
    }
    for (std::size_t i = 0; i < spec.stages.size(); ++i) {
      if (spec.stages[i].kind == StageSpec::Kind::source && i != flow_.lead) add(Kind::read, i);
    }
    for (std::size_t i = 0; i < flow_.channels.size(); ++i) {
      const ChannelFlow& channel = flow_.channels[i];
      for (const Side side : both_sides) {
        if (!channel.input || !channel.on[side]) continue;
        if (footprint_.channels[i].site[side].in_place == nullptr)
          add(Kind::load, *channel.input, side);
        present_[i][side] = true;
      }
      const bool from_source =
          channel.producer && spec.stages[*channel.producer].kind == StageSpec::Kind::source;
      if (from_source && channel.on.device) bring(i, Side::device);
    }
  }

  void apply(StageSpec::Kind one, StageSpec::Kind other) {
    for (std::size_t i = 0; i < flow_.spec.stages.size(); ++i) {
      const StageSpec& stage = flow_.spec.stages[i];
      if (stage.kind != one && stage.kind != other) continue;
      for (const UseSpec& use : stage.uses) {
        if (use.on == On::channel && !use.writes) bring(use.id.index, side_of(stage));
      }
      add(Kind::apply, i, side_of(stage));
    }
  }

  void store_outputs() {
    for (std::size_t i = 0; i < flow_.spec.outputs.size(); ++i) {
      const OutputSpec& output = flow_.spec.outputs[i];
      if (output.on != On::channel) continue;
      const Side side = flow_.channels[output.index].on.host ? Side::host : Side::device;
      bring(output.index, side);
      count(output.index);
      const std::byte* const in_place = footprint_.channels[output.index].site[side].in_place;
      if (in_place == nullptr || in_place != output.sink.memory) add(Kind::store, i, side);
    }
  }

  /// State belongs to one chunk from the first stage that uses it to the last.
  void hold_state(std::size_t resident) {
    const auto uses_it = [&](const UseSpec& use) {
      return use.on == On::resident && use.id.index == resident;
    };
    std::size_t last = 0;
    for (std::size_t i = actions.size(); i-- > 0;) {
      Action& action = actions[i];
      if (action.kind != Kind::apply ||
          std::ranges::none_of(flow_.spec.stages[action.index].uses, uses_it))
        continue;
      last = std::max(last, i);
      action.follows = std::max(action.follows, last);
    }
  }

  const Flow& flow_;
  const Footprint& footprint_;
  std::vector<BySide<bool>> present_;
  std::vector<bool> counted_;
  Role pass_ = Role::upload;
};

std::string route(std::optional<Memory> kind, Side side, const Shape& shape) {
  if (side == Side::host) return "on the host";
  if (kind == Memory::device) return "within the device";
  if (!kind || is_staged(*kind, shape.staging)) return "through the pinned ring";
  return kind == Memory::pageable ? "as ordinary memory, which holds the host" : "directly";
}

}  // namespace

std::vector<Action> actions_of(const Flow& flow, const Footprint& footprint) {
  return Lister(flow, footprint).actions;
}

std::vector<std::string> describe(const std::vector<Action>& actions, const Flow& flow,
                                  const UserMemory& memory, const Shape& shape) {
  const PipelineSpec& spec = flow.spec;
  std::vector<std::string> lines;
  for (const auto& [kind, index, side, pass, follows] : actions) {
    const bool on_device = side == Side::device;
    if (kind == Kind::load) {
      lines.push_back(fmt::format("{} {}, {}", on_device ? "upload" : "read",
                                  spec.channels[spec.inputs[index].channel].name,
                                  route(memory.inputs[index], side, shape)));
    } else if (kind == Kind::store) {
      lines.push_back(fmt::format("{} {}, {}", on_device ? "download" : "write",
                                  name_of(spec, spec.outputs[index]),
                                  route(memory.outputs[index], side, shape)));
    } else if (kind == Kind::move) {
      lines.push_back(
          fmt::format("{} {}", on_device ? "upload" : "download", spec.channels[index].name));
    } else if (kind == Kind::read || kind == Kind::apply) {
      const Reach reach = flow.reach[index];
      lines.push_back(fmt::format(
          "run {} on the {}{}", title(spec.stages[index]), on_device ? "device" : "host",
          reach.any()
              ? fmt::format(", with {} items before and {} after", reach.before, reach.after)
              : ""));
    }
  }
  return lines;
}

}  // namespace sluice::detail
