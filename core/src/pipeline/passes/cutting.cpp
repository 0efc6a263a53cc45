#include "pipeline/passes/cutting.hpp"

#include <algorithm>
#include <utility>

#include <sluice/graph/memory.hpp>

#include "pipeline/analyse/user_memory.hpp"

namespace sluice::detail {
namespace {

/// Some of a job's stages, and the channels that they read, each by its index.
struct Selection {
  std::vector<bool> stages;
  std::vector<bool> channels;
};

Selection nothing_of(const PipelineSpec& job) {
  return {std::vector<bool>(job.stages.size()), std::vector<bool>(job.channels.size())};
}

/// Adds all that the selection is computed from.
Selection with_origins(const PipelineSpec& job, Selection selection) {
  const auto writes_selected = [&](const UseSpec& use) {
    return use.on == On::channel && use.writes && selection.channels[use.id.index];
  };
  for (std::size_t i = job.stages.size(); i-- > 0;) {
    if (std::ranges::any_of(job.stages[i].uses, writes_selected)) selection.stages[i] = true;
    if (!selection.stages[i]) continue;
    for (const UseSpec& use : job.stages[i].uses) {
      if (use.on == On::channel && !use.writes) selection.channels[use.id.index] = true;
    }
  }
  return selection;
}

Selection origins_of(const PipelineSpec& job, std::size_t stage) {
  Selection selection = nothing_of(job);
  selection.stages[stage] = true;
  return with_origins(job, selection);
}

PipelineSpec narrowed(PipelineSpec job, const Selection& selection) {
  for (std::size_t i = job.stages.size(); i-- > 0;) {
    if (!selection.stages[i]) job.stages.erase(job.stages.begin() + static_cast<std::ptrdiff_t>(i));
  }
  std::erase_if(job.inputs,
                [&](const InputSpec& input) { return !selection.channels[input.channel]; });
  return job;
}

/// The pass that takes the next `steps` steps of a stage. It has no output yet.
PipelineSpec up_to(const PipelineSpec& job, std::size_t stage, std::uint64_t steps) {
  PipelineSpec pass = narrowed(job, origins_of(job, stage));
  pass.stages.back().steps = steps;
  pass.outputs.clear();
  return pass;
}

/// Makes a stage read a new channel, which has no values yet, and drops what only served its old
/// one. Returns the stage's new index.
std::size_t feed_anew(PipelineSpec& job, std::size_t stage) {
  const Selection before = origins_of(job, stage);
  UseSpec& fed = job.stages[stage].uses[first_read(job.stages[stage])];
  const std::size_t result = job.stages[stage].uses[first_written(job.stages[stage])].id.index;
  fed.id.index = job.channels.size();
  job.channels.push_back(job.channels[result]);

  Selection needed = nothing_of(job);
  for (std::size_t i = 0; i < job.stages.size(); ++i)
    needed.stages[i] = i == stage || !before.stages[i];
  for (const OutputSpec& output : job.outputs) {
    if (output.on == On::channel) needed.channels[output.index] = true;
  }
  needed = with_origins(job, needed);
  job = narrowed(job, needed);
  return static_cast<std::size_t>(std::count(
      needed.stages.begin(), needed.stages.begin() + static_cast<std::ptrdiff_t>(stage), true));
}

/// State passes between stages by no channel, so a pass that has some of them would lack the rest.
bool touches_state(const PipelineSpec& pass, const PipelineAnalysis& analysis) {
  return std::ranges::any_of(pass.stages, [&](const StageSpec& stage) {
    return std::ranges::any_of(stage.uses, [&](const UseSpec& use) {
      return is_slot_copy(use.on) ||
             (use.on == On::resident && analysis.residents[use.id.index].updated);
    });
  });
}

bool reads_twice_what_cannot_be(const std::vector<Pass>& passes) {
  std::vector<std::uint64_t> reads(passes.back().spec.channels.size());
  for (const auto& [spec, repeats] : passes) {
    for (const InputSpec& input : spec.inputs)
      reads[input.channel] += input.source.replayable ? 0 : repeats;
    for (const StageSpec& stage : spec.stages) {
      if (stage.kind == StageSpec::Kind::source && !stage.replayable && !stage.uses.empty())
        reads[stage.uses.front().id.index] += repeats;
    }
  }
  return std::ranges::max(reads) > 1;
}

class WaitingRoom {
 public:
  WaitingRoom(std::uint64_t items, std::uint64_t device_memory,
              std::shared_ptr<RuntimeState> runtime, Cut& cut)
      : items_(items), device_memory_(device_memory), runtime_(std::move(runtime)), cut_(cut) {}

  /// An array for the channel that `rest` does not read for any other purpose.
  std::shared_ptr<KeptArray> array_for(const ChannelSpec& channel, const PipelineSpec& rest,
                                       const PipelineSpec& job) {
    const std::uint64_t bytes =
        checked_product(channel.items_in(items_), channel.item_bytes(), channel.name);
    const std::string name = channel.name + " between passes";
    for (const auto& array : cut_.waiting) {
      const OutputSpec output{
          .index = rest.channels.size() - 1, .sink = array->home().sink(), .kept = array};
      if (array->bytes() == bytes && !changes_an_input(output, rest)) return array;
    }
    for (const OutputSpec& output : rest.outputs) {
      const bool alike = output.on == On::channel && !rest.channels[output.index].ragged &&
                         rest.channels[output.index].every == channel.every && output.pitch == 0 &&
                         output.sink.bytes == bytes;
      if (!alike || changes_an_input(output, rest)) continue;
      if (output.kept) return output.kept;
      if (!output.sink.open)
        return add({.name = name, .bytes = bytes, .memory = output.sink.memory}, channel, {});
    }
    return has_files(job) ? in_file(name, bytes, channel, job) : in_memory(name, bytes, channel);
  }

 private:
  static bool has_files(const PipelineSpec& job) {
    return std::ranges::any_of(job.inputs,
                               [](const InputSpec& input) { return bool(input.source.open); }) ||
           std::ranges::any_of(job.outputs, [](const OutputSpec& output) {
             return !folder_of(output.sink).empty();
           });
  }

  std::shared_ptr<KeptArray> in_file(const std::string& name, std::uint64_t bytes,
                                     const ChannelSpec& channel, const PipelineSpec& job) {
    std::filesystem::path folder;
    for (const OutputSpec& output : job.outputs) {
      if (folder.empty()) folder = folder_of(output.sink);
    }
    // The first pass writes all of it, so it starts with no values.
    return add({.name = name, .bytes = bytes, .open = [] { return nullptr; }}, channel, folder);
  }

  std::shared_ptr<KeptArray> in_memory(const std::string& name, std::uint64_t bytes,
                                       const ChannelSpec& channel) {
    const auto memory = std::make_shared<Buffer<std::byte>>(runtime_->devices().front(), bytes,
                                                            BufferOptions{Memory::pageable, name});
    return add(read_memory(*memory, name), channel, {}, memory);
  }

  std::shared_ptr<KeptArray> add(Source home, const ChannelSpec& channel,
                                 const std::filesystem::path& folder,
                                 std::shared_ptr<const void> owner = {}) {
    return cut_.waiting.emplace_back(std::make_shared<KeptArray>(
        runtime_, KeptHome(std::move(home), folder, std::move(owner)), channel.value.bytes, true,
        KeepOptions{.device_memory = device_memory_}));
  }

  std::uint64_t items_;
  std::uint64_t device_memory_;
  std::shared_ptr<RuntimeState> runtime_;
  Cut& cut_;
};

}  // namespace

std::optional<Cut> cut_into_passes(const PipelineSpec& job, const PipelineAnalysis& analysis,
                                   std::uint64_t steps, std::uint64_t device_memory,
                                   const std::shared_ptr<RuntimeState>& runtime) {
  if (analysis.lead || job.share.of > 1 || analysis.length == 0U) return {};
  Cut cut;
  WaitingRoom room(*analysis.length, device_memory, runtime, cut);
  PipelineSpec rest = job;
  rest.lengths.push_back(*analysis.length);
  // A pass may lack the input that asks for padding.
  for (ChannelSpec& channel : rest.channels) {
    if (analysis.rates.pads) channel.tail = Tail::pad;
  }
  for (const InputSpec& input : job.inputs) {
    if (input.kept) rest.among_passes.kept.push_back(input.kept);
  }
  for (const OutputSpec& output : job.outputs) {
    if (output.kept) rest.among_passes.kept.push_back(output.kept);
  }
  for (std::size_t stage = 0; stage < rest.stages.size(); ++stage) {
    if (rest.stages[stage].steps <= steps) continue;
    PipelineSpec first = up_to(rest, stage, steps);
    if (touches_state(first, analysis)) return {};
    const std::size_t result =
        first.stages.back().uses[first_written(first.stages.back())].id.index;

    stage = feed_anew(rest, stage);
    const auto array = room.array_for(rest.channels[result], rest, job);
    rest.inputs.push_back(
        {.channel = rest.channels.size() - 1, .source = array->home().source(), .kept = array});
    const auto add_pass = [&](PipelineSpec pass, std::uint64_t repeats) {
      pass.outputs.push_back({.index = result, .sink = array->home().sink(), .kept = array});
      cut.passes.push_back({std::move(pass), repeats});
      rest.stages[stage].steps -= repeats * steps;
      rest.stages[stage].first_step += repeats * steps;
    };
    add_pass(std::move(first), 1);
    if (const std::uint64_t between = (rest.stages[stage].steps - 1) / steps)
      add_pass(up_to(rest, stage, steps), between);
  }
  cut.passes.push_back({std::move(rest)});
  if (reads_twice_what_cannot_be(cut.passes)) return {};
  return cut;
}

}  // namespace sluice::detail
