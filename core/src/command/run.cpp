#include "command/run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ostream>
#include <span>

#include <sluice/error.hpp>

#include "command/settings.hpp"

namespace sluice::command {
namespace {

/// Raw values, in order.
Sink write_stream(std::ostream& out) {
  struct StreamWriter final : Writer {
    explicit StreamWriter(std::ostream& to) : stream(to) {}

    void write(std::uint64_t, std::span<const std::byte> from) override {
      if (!stream.write(reinterpret_cast<const char*>(from.data()), std::ssize(from)))
        throw Error("cannot write to standard output; it is full or closed");
    }

    std::ostream& stream;
  };
  return {.name = "standard output",
          .open = [&out] { return std::make_unique<StreamWriter>(out); },
          .seekable = false,
          .identity = "standard output"};
}

Sink create_output(const Call& call, const std::filesystem::path& path, const Array& array,
                   const Appearance& appearance) {
  if (path != "-" && call.formats.create_with_appearance)
    return call.formats.create_with_appearance(path, array, appearance, call.note);
  Sink sink = path == "-" ? write_stream(call.out) : call.formats.create(path, array);
  note_losses(sink.name, keep_only(appearance, {}), call.note);
  return sink;
}

std::vector<Sink> create_files(const Entry& entry, const Call& call, const Job& job) {
  const Program& program = job.program;
  const std::size_t count = program.outputs.size();
  if (call.outputs.size() != count) {
    throw InputError(fmt::format("{} writes {} file{}, but got {}; name {} with -o", program.name,
                                 count, count == 1 ? "" : "s", call.outputs.size(),
                                 count == 1 ? "it" : "each"));
  }
  std::vector<Sink> sinks;
  for (const auto& path : call.outputs) {
    const Array& array = program.outputs[sinks.size()];
    sinks.push_back(
        create_output(call, path, array, output_appearance(entry, call, job.inputs, array)));
  }
  return sinks;
}

/// A rank's memory holds only its own items, so no later step may read it, and neither may `print`.
void check_splittable(const Program& program, const Steps& steps, bool prints) {
  const bool one_plan = steps.empty() || (steps.size() == 1 && steps.front().plan());
  if (!one_plan && !program.shares_only_residents) {
    throw InputError(
        fmt::format("{} has a global step, so it cannot be split among ranks; run it in one "
                    "process, with --devices",
                    program.name));
  }
  const auto is_array = [](const Array& output) { return !output.shape.empty(); };
  if (prints && std::ranges::any_of(program.outputs, is_array))
    throw InputError(fmt::format(
        "{} cannot print an array that is split among ranks; name a file with -o", program.name));
}

/// An input that one thread must decode gets a head start.
std::vector<Input> open_ahead(const Tool& tool, const Request& request, Console& console) {
  std::vector<Input> inputs = open_files(
      tool.formats, {request.inputs.begin(), request.inputs.end()}, raw_of(request, console));
  for (Input& input : inputs) {
    if (!input.source.seekable && input.source.bytes != 0)
      input.source = read_ahead(input.source, input.array.width() * size_of(input.array.type));
  }
  return inputs;
}

}  // namespace

Appearance same_appearance(const Call& /*call*/, const std::vector<Input>& inputs) {
  return inputs.empty() ? Appearance{} : inputs.front().appearance;
}

Appearance appearance_of_new_values(const Call& call, const std::vector<Input>& inputs) {
  return keep_only(same_appearance(call, inputs),
                   {.orientation = true, .icc_profile = true, .png_chunks = true});
}

OpenedJob::OpenedJob(const Entry& entry, const Call& call)
    : entry_(entry),
      call_(call),
      job_(open_job(entry, call)),
      ports_{job_.sources(), prints() ? create_printed() : create_files(entry, call, job_)} {}

std::vector<Sink> OpenedJob::create_printed() {
  const std::vector<Array>& arrays = job_.program.outputs;
  for (const Array& array : arrays) {
    buffers_.emplace_back(call_.runtime.device(), array.bytes(),
                          BufferOptions{Memory::pageable, "output"});
    printed_.push_back(write_memory(buffers_.back(), "output"));
  }
  std::vector<Sink> sinks = printed_;
  for (std::size_t i = 0; i < sinks.size(); ++i) {
    if (arrays[i].ragged)
      sinks[i].written = [this, i](std::uint64_t bytes) { printed_[i].bytes = bytes; };
  }
  return sinks;
}

Steps OpenedJob::prepare(const Schedule& schedule) const {
  Steps steps = job_.program.prepare(call_.runtime, schedule, ports_);
  if (call_.runtime.team()) check_splittable(job_.program, steps, prints());
  return steps;
}

void run_program(const Entry& entry, const Call& call) {
  const OpenedJob job(entry, call);
  Steps steps = job.prepare(call.schedule);
  RunOptions options = call.run_options;
  // A run that reports its progress cannot be a CUDA Graph.
  if (call.schedule.cuda_graph == true) options.progress = {};
  run(steps, options);
  if (job.prints()) job.print();
}

std::vector<std::filesystem::path> named_outputs(const Request& request) {
  const Entry& entry = *request.entry;
  const bool prints = entry.print || entry.run || entry.begin;
  if (prints && request.outputs == std::vector<std::string>{"-"}) return {};
  return {request.outputs.begin(), request.outputs.end()};
}

std::function<void(const Call&)> begin_run(const Tool& tool, const Request& request,
                                           Console& console) {
  const Entry& entry = *request.entry;
  if (entry.begin) return entry.begin({request.inputs.begin(), request.inputs.end()});
  if (entry.run) return entry.run;
  Entry opened = entry;
  // Ranks must all reach the runtime before any may fail.
  if (!entry.open && !console.team)
    opened.open = [inputs = open_ahead(tool, request, console)](const Call&) { return inputs; };
  return [opened](const Call& call) { run_program(opened, call); };
}

}  // namespace sluice::command
