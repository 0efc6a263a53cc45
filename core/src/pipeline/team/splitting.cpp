#include "pipeline/team/splitting.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <sluice/error.hpp>

#include "pipeline/analyse/lengths.hpp"

namespace sluice::detail {
namespace {

[[noreturn]] void refuse(const std::string& thing, std::string_view cause,
                         std::string_view way_out) {
  throw InputError(
      fmt::format("{} {}, so it cannot be split among ranks; {}, or run in one process", thing,
                  cause, way_out));
}

}  // namespace

void check_splittable(const PipelineSpec& job) {
  constexpr std::string_view use_plain_file = "use a plain file such as .npy";
  for (const InputSpec& input : job.inputs) {
    if (!input.source.open || input.source.seekable) continue;
    refuse(input.source.name.empty() ? job.channels[input.channel].name : input.source.name,
           "can only be read in order", use_plain_file);
  }
  for (const StageSpec& stage : job.stages) {
    if (stage.kind == StageSpec::Kind::source || stage.kind == StageSpec::Kind::sink)
      refuse(title(stage), "is a stream", "give each process its own data");
  }
  for (const OutputSpec& output : job.outputs) {
    if (output.on != On::channel) continue;
    const std::string name = name_of(job, output);
    if (job.channels[output.index].ragged)
      refuse(name, "has a length that only the run tells", "give each process its own data");
    if (!output.sink.seekable) refuse(name, "can only be written in order", use_plain_file);
    if (output.sink.open && !output.sink.join) refuse(name, "takes one writer", "set Sink::join");
  }
}

std::string outline(const PipelineAnalysis& analysis, Backend backend) {
  std::string text = fmt::format("{} items", *analysis.length);
  for (const InputSpec& input : analysis.spec.inputs) {
    const ChannelSpec& channel = analysis.spec.channels[input.channel];
    text += fmt::format(", \"{}\" of {} {}", channel.name, channel.width,
                        to_string(channel.value.type));
  }
  for (const StageSpec& stage : analysis.spec.stages) text += ", " + title(stage);
  for (const ResidentSpec& resident : analysis.spec.residents)
    text += fmt::format(", a resident of {} bytes", resident.bytes());
  for (const OutputSpec& output : analysis.spec.outputs)
    text += ", " + name_of(analysis.spec, output);
  return fmt::format("{}, on {}", text, to_string(backend));
}

PipelineSpec without_outputs(PipelineSpec job) {
  const auto updates = [](const UseSpec& use) { return use.on == On::resident && use.writes; };
  while (std::ranges::none_of(job.stages.back().uses, updates)) job.stages.pop_back();
  job.outputs.clear();
  return job;
}

}  // namespace sluice::detail
