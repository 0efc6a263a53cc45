#include "pipeline/analyse/user_memory.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <sluice/error.hpp>

#include "graph/transfer/endpoint.hpp"
#include "pipeline/analyse/lengths.hpp"

namespace sluice::detail {
namespace {

template <class Port, class SourceOrSink>
std::vector<std::optional<Memory>> kinds(const std::vector<Port>& ports,
                                         SourceOrSink Port::* member, BackendInterface& backend) {
  std::vector<std::optional<Memory>> result;
  result.reserve(ports.size());
  for (const Port& port : ports) result.push_back(kind_of(backend, port.*member));
  return result;
}

std::vector<std::optional<Memory>> table_kinds(const PipelineSpec& spec,
                                               BackendInterface& backend) {
  std::vector<std::optional<Memory>> result(spec.residents.size());
  for (std::size_t i = 0; i < result.size(); ++i) {
    if (const auto& kept = spec.residents[i].kept)
      result[i] = kind_of(backend, kept->home().source());
  }
  return result;
}

struct Area {
  std::uintptr_t begin;
  std::uint64_t bytes;
  /// 0 for a ragged channel or a resident.
  std::uint64_t row;
  std::uint64_t pitch;

  bool operator==(const Area&) const = default;
};

template <class SourceOrSink>
Area area_of(const SourceOrSink& end, const ChannelSpec* channel, std::uint64_t pitch) {
  return {reinterpret_cast<std::uintptr_t>(end.memory), end.open ? 0 : end.bytes,
          channel != nullptr && !channel->ragged ? channel->item_bytes() : 0, pitch};
}

Area area_of(std::span<const std::byte> bytes) {
  return {reinterpret_cast<std::uintptr_t>(bytes.data()), bytes.size(), 0, 0};
}

bool overlap(const Area& a, const Area& b) {
  if (a.begin > b.begin) return overlap(b, a);
  if (b.bytes == 0 || a.begin + a.bytes <= b.begin) return false;
  if (a.pitch == 0 || a.pitch != b.pitch) return true;
  // With the same pitch, the two may be bands of columns of one image, and overlap only if those
  // columns do.
  const std::uint64_t column = (b.begin - a.begin) % a.pitch;
  return column < a.row || column + b.row > a.pitch;
}

Area area_of(const PipelineSpec& spec, const OutputSpec& output) {
  if (output.sink.replaces) return area_of(output.sink.replaces());
  return area_of(output.sink, output.on == On::channel ? &spec.channels[output.index] : nullptr,
                 output.pitch);
}

Area area_of(const PipelineSpec& spec, const InputSpec& input) {
  return area_of(input.source, &spec.channels[input.channel], input.pitch);
}

bool changes(const PipelineSpec& spec, const OutputSpec& output, const InputSpec& input) {
  return (output.kept && output.kept == input.kept) ||
         overlap(area_of(spec, output), area_of(spec, input));
}

bool changes(const PipelineSpec& spec, const OutputSpec& output, const ResidentSpec& table) {
  return table.kept &&
         (output.kept == table.kept ||
          overlap(area_of(spec, output), area_of(table.kept->home().original(), nullptr, 0)));
}

}  // namespace

bool changes_an_input(const OutputSpec& output, const PipelineSpec& job) {
  return std::ranges::any_of(job.inputs,
                             [&](const InputSpec& input) { return changes(job, output, input); });
}

UserMemory::UserMemory(const PipelineAnalysis& analysis, BackendInterface& runs_on)
    : backend(runs_on),
      inputs(kinds(analysis.spec.inputs, &InputSpec::source, backend)),
      outputs(kinds(analysis.spec.outputs, &OutputSpec::sink, backend)),
      tables(table_kinds(analysis.spec, backend)),
      overwritten(inputs.size()),
      overwrites(outputs.size()) {
  check_overlaps(analysis);
  kept = kept_uses(analysis, overwritten);
}

bool UserMemory::unchanged(const PipelineAnalysis& analysis) const {
  return inputs == kinds(analysis.spec.inputs, &InputSpec::source, backend) &&
         outputs == kinds(analysis.spec.outputs, &OutputSpec::sink, backend) &&
         tables == table_kinds(analysis.spec, backend);
}

void UserMemory::check_overlaps(const PipelineAnalysis& analysis) {
  const PipelineSpec& spec = analysis.spec;
  for (std::size_t out = 0; out < spec.outputs.size(); ++out) {
    const OutputSpec& output = spec.outputs[out];
    const Area written = area_of(spec, output);
    for (const OutputSpec& other : std::span(spec.outputs.data(), &output)) {
      if (!overlap(written, area_of(spec, other))) continue;
      throw InputError(fmt::format("{} overlaps {}; give each its own memory",
                                   name_of(spec, output), name_of(spec, other)));
    }
    for (const ResidentSpec& table : spec.residents) {
      // A resident is written after the last chunk has read the table.
      if (!changes(spec, output, table) || (output.on == On::resident && output.kept == table.kept))
        continue;
      throw InputError(
          fmt::format("{} overlaps the table \"{}\", which all chunks read; give it its own memory",
                      name_of(spec, output), table.kept->name()));
    }
    for (std::size_t in = 0; in < spec.inputs.size(); ++in) {
      const InputSpec& input = spec.inputs[in];
      const ChannelSpec& channel = spec.channels[input.channel];
      if (overlap(written, area_of(std::as_bytes(input.offsets)))) {
        throw InputError(fmt::format("{} overlaps the offsets of \"{}\"; give it its own memory",
                                     name_of(spec, output), channel.name));
      }
      if (!changes(spec, output, input)) continue;
      const Area read = area_of(spec, input);
      if (read != written || read.row == 0) {
        throw InputError(
            fmt::format("{} overlaps \"{}\" without being the same rows; give it its own memory",
                        name_of(spec, output), channel.name));
      }
      overwritten[in] = overwrites[out] = true;
    }
  }
}

}  // namespace sluice::detail
