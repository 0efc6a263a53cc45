#include "pipeline/analyse/user_memory.hpp"

#include <fmt/format.h>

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

}  // namespace

UserMemory::UserMemory(const PipelineAnalysis& analysis, BackendInterface& runs_on)
    : backend(runs_on),
      inputs(kinds(analysis.spec.inputs, &InputSpec::source, backend)),
      outputs(kinds(analysis.spec.outputs, &OutputSpec::sink, backend)),
      shared(analysis.channels.size()) {
  check_overlaps(analysis);
}

bool UserMemory::unchanged(const PipelineAnalysis& analysis) const {
  return inputs == kinds(analysis.spec.inputs, &InputSpec::source, backend) &&
         outputs == kinds(analysis.spec.outputs, &OutputSpec::sink, backend);
}

void UserMemory::check_overlaps(const PipelineAnalysis& analysis) {
  const PipelineSpec& spec = analysis.spec;
  const auto output_area = [&](const OutputSpec& output) {
    if (output.sink.replaces) return area_of(output.sink.replaces());
    return area_of(output.sink, output.on == On::channel ? &spec.channels[output.index] : nullptr,
                   output.pitch);
  };
  for (const OutputSpec& output : spec.outputs) {
    const Area written = output_area(output);
    for (const OutputSpec& other : std::span(spec.outputs.data(), &output)) {
      if (!overlap(written, output_area(other))) continue;
      throw InputError(fmt::format("{} overlaps {}; give each its own memory",
                                   name_of(spec, output), name_of(spec, other)));
    }
    for (const InputSpec& input : spec.inputs) {
      const ChannelSpec& channel = spec.channels[input.channel];
      if (overlap(written, area_of(std::as_bytes(input.offsets)))) {
        throw InputError(fmt::format("{} overlaps the offsets of \"{}\"; give it its own memory",
                                     name_of(spec, output), channel.name));
      }
      const Area read = area_of(input.source, &channel, input.pitch);
      if (!overlap(written, read)) continue;
      if (read != written || read.row == 0) {
        throw InputError(
            fmt::format("{} overlaps \"{}\" without being the same rows; give it its own memory",
                        name_of(spec, output), channel.name));
      }
      if (analysis.channels[input.channel].need.any()) {
        throw InputError(
            fmt::format("{} is the memory of \"{}\", which is read with a halo that it would "
                        "overwrite; give it its own memory",
                        name_of(spec, output), channel.name));
      }
      shared[input.channel] = true;
      shared[output.index] = true;
    }
  }
}

}  // namespace sluice::detail
