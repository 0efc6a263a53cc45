#include <sluice/pipeline/pipeline.hpp>

#include <fmt/format.h>

#include <atomic>
#include <cstring>

#include <sluice/error.hpp>

#include "device/any_memory.hpp"

namespace sluice {
namespace {

using namespace detail;

std::uint64_t pitch_bytes(const ChannelSpec& channel, std::optional<Count> pitch) {
  if (!pitch || *pitch == channel.width) return 0;
  if (channel.ragged || *pitch < channel.width) {
    throw InputError(
        fmt::format("\"{}\" cannot have a pitch of {}; a pitch is for dense rows, counts values, "
                    "and is at least the width",
                    channel.name, std::uint64_t{*pitch}));
  }
  return checked_product(*pitch, channel.value.bytes, "the pitch");
}

Id add(PipelineSpec& spec, ChannelSpec channel) {
  if (channel.name.empty()) channel.name = fmt::format("channel {}", spec.channels.size());
  if (channel.width == 0) {
    throw InputError(
        fmt::format("\"{}\" has no values in an item; make that at least 1", channel.name));
  }
  if (channel.every == 0) {
    throw InputError(fmt::format(
        "\"{}\" has one item for every 0 of the job's; make .every at least 1", channel.name));
  }
  checked_product(channel.width, channel.value.bytes, channel.name);
  spec.channels.push_back(std::move(channel));
  return {spec.serial, spec.channels.size() - 1};
}

}  // namespace

Bytes detail::copy_bytes(const void* data, std::uint64_t bytes) {
  Bytes copy(bytes);
  copy_to_host(copy.data(), data, bytes);
  return copy;
}

Bytes detail::repeat_bytes(const void* data, std::uint64_t bytes, std::uint64_t times) {
  Bytes all(checked_product(times, bytes, "the resident"));
  for (std::uint64_t at = 0; at < all.size(); at += bytes) std::memcpy(&all[at], data, bytes);
  return all;
}

std::size_t detail::index_in(const PipelineSpec& spec, Id id) {
  if (id.pipeline != spec.serial) {
    throw InputError(
        "a channel, resident or output belongs to another pipeline, or to none; use the handles "
        "that this pipeline returned");
  }
  return id.index;
}

void detail::throw_record_too_long(std::uint64_t values, std::uint64_t capacity) {
  throw InputError(
      fmt::format("a record has {0} values, but a chunk has room for {1}; set the channel's .most "
                  "to at least {0}",
                  values, capacity));
}

Pipeline::Pipeline() : spec_(std::make_unique<PipelineSpec>()) {
  static std::atomic<std::uint64_t> serials = 0;
  spec_->serial = ++serials;
}

Id Pipeline::add_channel(ValueType value, const ChannelOptions& options) {
  if (options.pitch)
    throw InputError(
        "a channel's rows always lie end to end; give the pitch to an input or an output");
  return add(*spec_, {.name = options.name,
                      .value = value,
                      .width = options.width,
                      .every = options.every,
                      .tail = options.tail});
}

Id Pipeline::add_ragged(ValueType value, const RaggedOptions& options,
                        std::optional<Id> per_value_of) {
  const auto other = per_value_of ? std::optional(index_in(*spec_, *per_value_of)) : std::nullopt;
  return add(*spec_, {.name = options.name,
                      .value = value,
                      .width = options.most,
                      .ragged = true,
                      .typical = std::max<std::uint64_t>(options.typical, 1),
                      .per_value_of = other,
                      .total_only = options.total_only,
                      .every = options.every.value_or(other ? spec_->channels[*other].every : 1),
                      .tail = options.tail});
}

Id Pipeline::add_input(ValueType value, Origin from, const ChannelOptions& options) {
  std::string name = !options.name.empty() ? options.name : from.source.name;
  if (name.empty()) name = fmt::format("input {}", spec_->inputs.size());
  const ChannelSpec channel{.name = name,
                            .value = value,
                            .width = options.width,
                            .every = options.every,
                            .tail = options.tail};
  const std::uint64_t pitch = pitch_bytes(channel, options.pitch);
  const Id id = add(*spec_, channel);
  spec_->inputs.push_back({.channel = id.index,
                           .source = std::move(from.source),
                           .pitch = pitch,
                           .kept = std::move(from.kept)});
  return id;
}

Id Pipeline::add_ragged_input(ValueType value, Origin from, std::span<const std::uint64_t> offsets,
                              const RaggedOptions& options) {
  const Id id =
      add_input(value, std::move(from),
                {.name = options.name, .every = options.every.value_or(1), .tail = options.tail});
  spec_->channels.back().ragged = true;
  spec_->inputs.back().offsets = offsets;
  return id;
}

Id Pipeline::add_resident(ValueType value, Bytes initial) {
  spec_->residents.push_back({value, std::make_shared<const Bytes>(std::move(initial))});
  return {spec_->serial, spec_->residents.size() - 1};
}

Id Pipeline::add_output(On on, Id from, Target to, const OutputOptions& options) {
  const std::size_t index = index_in(*spec_, from);
  if (on == On::resident && options.pitch)
    throw InputError("a resident has no rows; leave out the pitch");
  const std::uint64_t pitch =
      on == On::channel ? pitch_bytes(spec_->channels[index], options.pitch) : 0;
  spec_->outputs.push_back({on, index, std::move(to.sink), pitch, std::move(to.kept)});
  return {spec_->serial, spec_->outputs.size() - 1};
}

StageRef Pipeline::add_stage(StageSpec stage) {
  for (const UseSpec& use : stage.uses) {
    const std::size_t index = index_in(*spec_, use.id);
    if (stage.kind == Kind::source && use.on == On::channel && spec_->channels[index].total_only) {
      throw InputError(fmt::format(
          "source \"{}\" sets single records, so \"{}\" needs their offsets; leave out .total_only",
          stage.name, spec_->channels[index].name));
    }
  }
  spec_->stages.push_back(std::move(stage));
  return {spec_.get(), spec_->stages.size() - 1};
}

ChannelOptions Pipeline::options_for_map(const std::string& map,
                                         const std::vector<UseSpec>& inputs) const {
  if (inputs.empty())
    throw InputError(
        fmt::format("map \"{}\" has no input; give it indices() to make values from nothing", map));
  const ChannelSpec& first = spec_->channels[index_in(*spec_, inputs.front().id)];
  for (const UseSpec& input : inputs) {
    const ChannelSpec& other = spec_->channels[index_in(*spec_, input.id)];
    if (other.width != first.width) {
      throw InputError(
          fmt::format("map \"{}\" joins \"{}\" of width {} with \"{}\" of width {}; use for_each "
                      "where widths differ",
                      map, first.name, first.width, other.name, other.width));
    }
    if (other.every != first.every) {
      throw InputError(fmt::format(
          "map \"{}\" joins \"{}\", with an item for every {} of the job's, and \"{}\", with one "
          "for every {}; use for_each where rates differ",
          map, first.name, first.every, other.name, other.every));
    }
  }
  return {.width = first.width, .name = map, .every = first.every};
}

std::uint64_t Pipeline::width_for_each(const std::vector<UseSpec>& uses) const {
  for (const bool written : {true, false}) {
    for (const UseSpec& use : uses) {
      if (use.on != On::channel || use.writes != written) continue;
      const ChannelSpec& channel = spec_->channels[index_in(*spec_, use.id)];
      return channel.ragged ? 1 : channel.width;
    }
  }
  return 1;
}

void Pipeline::set_cost(On on, Id result, const Cost& per_item) {
  const std::size_t index = index_in(*spec_, result);
  for (StageSpec& stage : spec_->stages) {
    for (const UseSpec& use : stage.uses) {
      const bool same_kind = is_slot_copy(on) ? is_slot_copy(use.on) : use.on == on;
      if (!same_kind || use.id.index != index || !use.writes) continue;
      stage.cost = per_item;
      return;
    }
  }
  throw InputError(
      "a cost was declared for something that no stage computes; pass the result of map, reduce or "
      "iterate");
}

}  // namespace sluice
