#include "pipeline/analyse/input_stages.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include <sluice/error.hpp>
#include <sluice/graph/float16.hpp>

#include "graph/sources/any_reader.hpp"
#include "pipeline/analyse/lengths.hpp"
#include "pipeline/small_kernels.hpp"

namespace sluice::detail {
namespace {

/// The stage has no length yet.
StageSpec& add_source_for(PipelineSpec& spec, const InputSpec& input) {
  const ChannelSpec& channel = spec.channels[input.channel];
  if (channel.ragged || input.pitch != 0) {
    throw InputError(
        fmt::format("\"{}\" is read in order, so it can have neither offsets nor a pitch; use "
                    "Pipeline::source",
                    channel.name));
  }
  const auto open = [source = input.source, item_bytes = channel.item_bytes(),
                     drops = channel.tail == Tail::drop] {
    return Opened{[=, reader = std::shared_ptr(any_reader(source)), ended = false](
                      Chunk& chunk, const Binding* to) mutable -> std::uint64_t {
      if (ended) return 0;
      const std::uint64_t offset = chunk.first() * item_bytes;
      const std::span room(static_cast<std::byte*>(to->data), chunk.items() * item_bytes);
      const std::uint64_t got = read_next(source, *reader, offset, room);
      ended = got < room.size();
      if (got % item_bytes == 0 || drops) return got / item_bytes;
      throw InputError(fmt::format(
          "it has {} bytes, which are not whole items of {}; check its width and its type",
          offset + got, item_bytes));
    }};
  };
  return *spec.stages.insert(spec.stages.begin(),
                             {.kind = StageSpec::Kind::source,
                              .name = channel.name,
                              .uses = {{.id = {spec.serial, input.channel}, .writes = true}},
                              .open = open,
                              .replayable = input.source.replayable});
}

bool is_read_on_device(const PipelineSpec& spec, std::size_t channel) {
  const auto is_of_channel = [&](const UseSpec& use) {
    return use.on == On::channel && use.id.index == channel;
  };
  return std::ranges::any_of(spec.stages, [&](const StageSpec& stage) {
    return stage.kind == StageSpec::Kind::device && std::ranges::any_of(stage.uses, is_of_channel);
  });
}

/// Where it cannot, the source's own reader widens the values on the host.
bool can_widen_on_device(const PipelineSpec& spec, const InputSpec& input) {
  const ChannelSpec& channel = spec.channels[input.channel];
  return !input.kept && channel.value.type == Type::f32 && !channel.ragged &&
         input.source.bytes % channel.item_bytes() == 0 && is_read_on_device(spec, input.channel);
}

void widen_on_device(PipelineSpec& spec, InputSpec& input, const Source& stored) {
  ChannelSpec narrow = spec.channels[input.channel];
  narrow.name += " as float16";
  narrow.value = value_type<std::uint16_t>;
  spec.stages.insert(spec.stages.begin(), widening_stage({spec.serial, spec.channels.size()},
                                                         {spec.serial, input.channel}));
  input = {.channel = spec.channels.size(), .source = stored, .pitch = input.pitch / 2};
  spec.channels.push_back(std::move(narrow));
}

}  // namespace

PipelineSpec with_plain_inputs(PipelineSpec spec) {
  const auto is_open_ended = [](const InputSpec& input) {
    return input.source.open && input.source.bytes == Source::unknown;
  };
  for (InputSpec& input : spec.inputs) {
    const auto stored = stored_float16(input.source);
    if (stored && can_widen_on_device(spec, input)) widen_on_device(spec, input, *stored);
    if (is_open_ended(input)) add_source_for(spec, input);
  }
  std::erase_if(spec.inputs, is_open_ended);
  return spec;
}

void turn_ordered_inputs_into_sources(PipelineSpec& spec, const JobRates& rates) {
  const auto ordered = [](const InputSpec& input) {
    return input.source.open && !input.source.seekable;
  };
  for (const InputSpec& input : spec.inputs | std::views::filter(ordered)) {
    StageSpec& source = add_source_for(spec, input);
    source.items = items_of(spec, rates, input);
  }
  std::erase_if(spec.inputs, ordered);
}

}  // namespace sluice::detail
