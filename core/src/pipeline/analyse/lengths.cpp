#include "pipeline/analyse/lengths.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <sluice/error.hpp>

#include "device/any_memory.hpp"

namespace sluice::detail {
namespace {

/// How many rows `bytes` hold; unset if they end within a row. The last row needs no padding.
std::optional<std::uint64_t> whole_rows(std::uint64_t bytes, std::uint64_t row,
                                        std::uint64_t pitch) {
  if (pitch == 0) pitch = row;
  const std::uint64_t rest = bytes % pitch;
  if (rest != 0 && rest < row) return {};
  return divide_up(bytes, pitch);
}

void check_size(const PipelineSpec& spec, const OutputSpec& output,
                std::optional<std::uint64_t> length) {
  const std::uint64_t room = output.sink.bytes;
  if (output.pitch != 0 && !output.sink.seekable) {
    throw InputError(fmt::format("{} is written in order and cannot have a pitch; leave that out",
                                 name_of(spec, output)));
  }
  if (output.kept &&
      (output.pitch != 0 || (output.on == On::channel && spec.channels[output.index].ragged))) {
    throw InputError(fmt::format(
        "{} is kept, so it takes only dense rows that lie end to end; write to plain memory",
        name_of(spec, output)));
  }
  if (output.on == On::resident && spec.residents[output.index].kept) {
    throw InputError(
        fmt::format("{} would copy a kept table, which no stage changes; read its home",
                    name_of(spec, output)));
  }
  if (room == Sink::unlimited) return;
  if (output.on == On::resident) {
    const ResidentSpec& resident = spec.residents[output.index];
    if (room == resident.bytes()) return;
    throw InputError(
        fmt::format("{} has room for {} values, but its resident has {}; give it that size",
                    name_of(spec, output), room / resident.value.bytes,
                    resident.bytes() / resident.value.bytes));
  }
  const ChannelSpec& channel = spec.channels[output.index];
  if (channel.ragged || !length) return;
  const std::uint64_t items = channel.items_in(*length);
  if (whole_rows(room, channel.item_bytes(), output.pitch) == items) return;
  throw InputError(
      fmt::format("{} has room for {} values, but the job has {} items of {}; give it that size",
                  name_of(spec, output), room / channel.value.bytes, items, channel.width));
}

/// The length that one input or source has.
struct KnownLength {
  std::string name;
  std::uint64_t items;
  std::uint64_t every;

  std::uint64_t job_items() const { return checked_product(items, every, name); }
  std::string rate() const {
    return every == 1 ? "" : fmt::format(" (one for every {} of the job's)", every);
  }
};

std::vector<KnownLength> known_lengths(const PipelineSpec& spec, const JobRates& rates) {
  std::vector<KnownLength> known;
  for (const InputSpec& input : spec.inputs) {
    const ChannelSpec& channel = spec.channels[input.channel];
    known.push_back({channel.name, items_of(spec, rates, input), channel.every});
  }
  for (const std::uint64_t length : spec.lengths) known.push_back({"indices", length, 1});
  for (const StageSpec& stage : spec.stages) {
    if (stage.items) known.push_back({stage.name, *stage.items, StageRates(spec, stage).every});
  }
  if (!known.empty()) return known;
  // A kept array has a fixed length, which a live source must then have too.
  for (const OutputSpec& output : spec.outputs) {
    if (!output.kept || output.on != On::channel) continue;
    const ChannelSpec& channel = spec.channels[output.index];
    known.push_back({output.sink.name, output.sink.bytes / channel.item_bytes(), channel.every});
  }
  return known;
}

}  // namespace

std::string name_of(const PipelineSpec& spec, const OutputSpec& output) {
  if (!output.sink.name.empty()) return output.sink.name;
  if (output.on == On::resident) return fmt::format("output of resident {}", output.index);
  return "output of " + spec.channels[output.index].name;
}

std::uint64_t items_of(const PipelineSpec& spec, const JobRates& rates, const InputSpec& input) {
  const ChannelSpec& channel = spec.channels[input.channel];
  const std::uint64_t values = input.source.bytes / channel.value.bytes;
  if (channel.ragged) {
    if (input.offsets.empty()) return 0;
    if (is_device_memory(input.offsets.data())) {
      throw InputError(fmt::format(
          "the offsets of \"{}\" are in device memory, but chunks are cut on the host; copy them "
          "there",
          channel.name));
    }
    if (!std::ranges::is_sorted(input.offsets) || input.offsets.back() > values) {
      throw InputError(
          fmt::format("the offsets of \"{}\" fall, or pass its {} values; give each record's "
                      "start, then the last one's end",
                      channel.name, values));
    }
    return input.offsets.size() - 1;
  }
  if (input.kept && input.pitch != 0) {
    throw InputError(fmt::format(
        "\"{}\" is kept, so its rows must lie end to end; make the pitch its width", channel.name));
  }
  if (const auto rows = whole_rows(input.source.bytes, channel.item_bytes(), input.pitch))
    return *rows;
  if (rates.drops) return input.source.bytes / std::max(input.pitch, channel.item_bytes());
  throw InputError(fmt::format(
      "\"{}\" has {} bytes, which are not whole items of {}; check its width and its type",
      channel.name, input.source.bytes, channel.item_bytes()));
}

std::optional<std::uint64_t> common_length(const PipelineSpec& spec, const JobRates& rates) {
  const std::vector<KnownLength> known = known_lengths(spec, rates);
  std::optional<std::uint64_t> length;
  const auto shortest = std::ranges::min_element(known, {}, &KnownLength::job_items);
  for (auto one = known.begin(); one != known.end(); ++one) {
    length = rates.less_tail(shortest->job_items());
    // The last item of an input with a rate may stand for just one of the job's.
    const std::uint64_t longest_tail = rates.drops ? rates.period - 1 : 0;
    if (one->job_items() < *length + longest_tail + one->every) continue;
    const auto [a, b] = std::minmax(one, shortest);
    throw InputError(fmt::format(
        "\"{}\" has {} items{}, but \"{}\" has {}{}; a job's inputs must have the same length",
        a->name, a->items, a->rate(), b->name, b->items, b->rate()));
  }
  if (length) rates.check_length(spec, *length);
  for (const OutputSpec& output : spec.outputs) check_size(spec, output, length);
  return length;
}

void cut_inputs(PipelineSpec& spec, std::uint64_t length) {
  for (InputSpec& input : spec.inputs) {
    const ChannelSpec& channel = spec.channels[input.channel];
    if (channel.ragged) continue;
    const std::uint64_t row = std::max(input.pitch, channel.item_bytes());
    input.source.bytes = std::min(input.source.bytes, channel.items_in(length) * row);
  }
}

std::vector<std::uint64_t> present_bytes(const PipelineSpec& spec) {
  std::vector<std::uint64_t> bytes;
  bytes.reserve(spec.inputs.size());
  for (const InputSpec& input : spec.inputs) {
    const Source& source = input.source;
    bytes.push_back(source.bytes + (source.growth ? source.growth(source.bytes) : 0));
  }
  return bytes;
}

PipelineSpec with_input_bytes(PipelineSpec spec, const std::vector<std::uint64_t>& bytes) {
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    spec.inputs[i].source.bytes = bytes[i];
    spec.inputs[i].source.growth = {};
  }
  return spec;
}

}  // namespace sluice::detail
