#include "measure/replay.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include <sluice/error.hpp>

#include "measure/simulation_limit.hpp"
#include "pipeline/analyse/lengths.hpp"
#include "pipeline/kept/kept_array.hpp"

namespace sluice::detail {
namespace {

void check_replayable(const std::string& name, bool replayable) {
  if (replayable) return;
  throw InputError(
      fmt::format("source \"{}\" cannot be replayed, and measuring takes many runs; mark it "
                  "replayable, or measure a recording of it in memory",
                  name));
}

template <class End>
bool is_on_device(const Runtime& runtime, const End& end) {
  return !end.open && end.bytes != 0 &&
         runtime.device().memory_of(end.memory, end.bytes) == Memory::device;
}

/// Puts outputs in the place of each callback sink.
void redirect_sinks(PipelineSpec& spec) {
  const auto is_sink = [](const StageSpec& stage) { return stage.kind == StageSpec::Kind::sink; };
  for (const StageSpec& stage : spec.stages) {
    for (const UseSpec& use : stage.uses) {
      if (is_sink(stage) && use.on == On::channel)
        spec.outputs.push_back({.index = use.id.index, .sink = {.name = stage.name}});
    }
  }
  std::erase_if(spec.stages, is_sink);
}

/// Puts the values of each kept array that the job reads in its place.
void replace_kept(PipelineSpec& spec) {
  const auto values_of = [](KeptArray& array) {
    auto values = std::make_shared<Bytes>(array.bytes());
    array.read(0, *values);
    return values;
  };
  for (ResidentSpec& resident : spec.residents) {
    if (resident.kept) resident.initial = values_of(*std::exchange(resident.kept, {}));
  }
  // Even reading nothing brings the home up to date.
  for (InputSpec& input : spec.inputs) {
    if (input.kept) std::exchange(input.kept, {})->read(0, {});
  }
}

/// The order of a floating-point total's additions changes with the schedule.
Agreement agreement_of(const PipelineSpec& spec, const OutputSpec& output) {
  if (output.on != On::resident) return Agreement::of(spec.channels[output.index].value, false);
  const auto changes_it = [&](const UseSpec& use) {
    return use.writes && (use.on == On::partial || use.on == On::resident) &&
           use.id.index == output.index;
  };
  const bool total = std::ranges::any_of(spec.stages, [&](const StageSpec& stage) {
    return std::ranges::any_of(stage.uses, changes_it);
  });
  return Agreement::of(spec.residents[output.index].value, total);
}

Result run_once(Runtime& runtime, const PipelineSpec& spec, const MeasureOptions& options) {
  Plan plan = runtime.prepare(spec, options.schedule);
  check_can_simulate(runtime, {plan});
  return plan.run({.stop = options.stop});
}

Replay of_pipeline(Runtime& runtime, PipelineSpec spec, const MeasureOptions& options) {
  // All runs get the same copies of the inputs, so none may follow a file that grows.
  spec = with_input_bytes(spec, present_bytes(spec));
  replace_kept(spec);
  Replay replay;
  for (const StageSpec& stage : spec.stages) {
    check_replayable(stage.name, stage.kind != StageSpec::Kind::source || stage.replayable);
    if (stage.kind != StageSpec::Kind::device && stage.kind != StageSpec::Kind::host) continue;
    replay.program.name += (replay.program.name.empty() ? "" : ", ") + stage.name;
  }
  if (replay.program.name.empty()) replay.program.name = "copy";

  std::vector<std::size_t> copied;
  for (std::size_t i = 0; i < spec.inputs.size(); ++i) {
    const Source& source = spec.inputs[i].source;
    check_replayable(spec.channels[spec.inputs[i].channel].name, source.replayable);
    // An input in device memory gets no private copy. Nothing writes to it once the outputs are
    // private, and uploading a copy would be no part of the job.
    if (is_on_device(runtime, source)) continue;
    copied.push_back(i);
    replay.inputs.push_back(source);
    replay.program.inputs.push_back({Type::u8, {source.bytes}});
  }

  redirect_sinks(spec);
  for (OutputSpec& output : spec.outputs) {
    replay.outputs.push_back({agreement_of(spec, output), is_on_device(runtime, output.sink)});
    output = {.on = output.on, .index = output.index, .sink = discard()};
  }
  const Result sized = run_once(runtime, spec, options);
  for (std::size_t i = 0; i < spec.outputs.size(); ++i) {
    const std::size_t index = spec.outputs[i].index;
    const bool resident = spec.outputs[i].on == On::resident;
    const Type type = (resident ? spec.residents[index].value : spec.channels[index].value).type;
    replay.program.outputs.push_back(
        {type, {sized.output_bytes[i] / size_of(type)}, !resident && spec.channels[index].ragged});
  }

  replay.program.prepare = [spec, copied](Runtime& on, const Schedule& schedule,
                                          const Ports& ports) {
    PipelineSpec bound = spec;
    for (std::size_t i = 0; i < copied.size(); ++i)
      bound.inputs[copied[i]].source = ports.inputs[i];
    for (std::size_t i = 0; i < bound.outputs.size(); ++i) bound.outputs[i].sink = ports.outputs[i];
    return Steps{on.prepare(bound, schedule)};
  };
  return replay;
}

Replay of_program(const Runtime& runtime, const Program& program,
                  const std::vector<Source>& inputs) {
  if (!program.prepare)
    throw InputError(fmt::format("program \"{}\" has nothing to run; set prepare", program.name));
  if (inputs.size() != program.inputs.size()) {
    throw InputError(
        fmt::format("program \"{}\" has {} inputs, but was given {}; pass {{program, sources}}",
                    program.name, program.inputs.size(), inputs.size()));
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    check_replayable(inputs[i].name, inputs[i].replayable);
    const Array& array = program.inputs[i];
    if (is_on_device(runtime, inputs[i]) || inputs[i].bytes > array.bytes() ||
        (inputs[i].bytes < array.bytes() && !array.ragged)) {
      throw InputError(fmt::format(
          "input {} of program \"{}\" is {}; give it {} bytes, in host memory or from a reader", i,
          program.name, to_string(array), array.bytes()));
    }
  }
  Replay replay{program, inputs};
  for (const Array& array : program.outputs)
    replay.outputs.push_back({Agreement::of_numbers(array.type, program.tolerance)});
  return replay;
}

}  // namespace

Replay replay_of(Runtime& runtime, const Workload& workload, const MeasureOptions& options) {
  const auto* const program = std::get_if<Program>(&workload.job);
  Replay replay = program != nullptr
                      ? of_program(runtime, *program, workload.inputs)
                      : of_pipeline(runtime, std::get<PipelineSpec>(workload.job), options);
  if (replay.outputs.empty()) {
    throw InputError(fmt::format("\"{}\" has no output, so nothing can be verified; add one",
                                 replay.program.name));
  }
  for (Replay::Output& output : replay.outputs) {
    std::optional<double>& tolerance = output.agreement.tolerance;
    if (options.tolerance) tolerance = options.tolerance;
    if (tolerance && !(*tolerance >= 0 && *tolerance < 1)) {
      throw InputError(
          fmt::format("the tolerance is {}; make it at least 0 and below 1", *tolerance));
    }
  }
  if (!options.reference) replay.program.reference = {};
  return replay;
}

Sink discard() {
  struct Discarder final : Writer {
    void write(std::uint64_t, std::span<const std::byte>) override {}
  };
  return {.open = [] { return std::make_unique<Discarder>(); }};
}

}  // namespace sluice::detail
