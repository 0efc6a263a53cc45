#include <fmt/format.h>

#include <algorithm>
#include <ostream>
#include <span>

#include <sluice/device/buffer.hpp>
#include <sluice/error.hpp>

#include "command/job.hpp"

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

/// Outputs in ordinary memory, to be printed.
class Printout {
 public:
  std::vector<Sink> create(const Device& device, const Program& program) {
    for (const Array& array : program.outputs) {
      buffers_.emplace_back(device, array.bytes(), BufferOptions{Memory::pageable, "output"});
      written.push_back(write_memory(buffers_.back(), "output"));
    }
    std::vector<Sink> sinks = written;
    for (std::size_t i = 0; i < sinks.size(); ++i) {
      if (program.outputs[i].ragged)
        sinks[i].written = [this, i](std::uint64_t bytes) { written[i].bytes = bytes; };
    }
    return sinks;
  }

  std::vector<Sink> written;

 private:
  std::vector<Buffer<std::byte>> buffers_;
};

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

}  // namespace

Appearance same_appearance(const Call& /*call*/, const std::vector<Input>& inputs) {
  return inputs.empty() ? Appearance{} : inputs.front().appearance;
}

Appearance appearance_of_new_values(const Call& call, const std::vector<Input>& inputs) {
  return keep_only(same_appearance(call, inputs),
                   {.orientation = true, .icc_profile = true, .png_chunks = true});
}

void run_program(const Entry& entry, const Call& call) {
  const Job job = open_job(entry, call);
  const bool prints = entry.print && call.outputs.empty();
  Printout printout;
  const Ports ports{job.sources(), prints ? printout.create(call.runtime.device(), job.program)
                                          : create_files(entry, call, job)};
  Steps steps = job.program.prepare(call.runtime, call.schedule, ports);
  if (call.runtime.team()) check_splittable(job.program, steps, prints);
  RunOptions options = call.run_options;
  // A run that reports its progress cannot be a CUDA Graph.
  if (call.schedule.cuda_graph == true) options.progress = {};
  run(steps, options);
  if (prints) entry.print(call, job.program, printout.written);
}

}  // namespace sluice::command
