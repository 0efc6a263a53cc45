#include <fmt/core.h>

#include <ostream>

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
          .seekable = false};
}

std::vector<Sink> create_files(const Call& call, const Program& program) {
  const std::size_t count = program.outputs.size();
  if (call.outputs.size() != count) {
    throw InputError(fmt::format("{} writes {} file{}, but got {}; name {} with -o", program.name,
                                 count, count == 1 ? "" : "s", call.outputs.size(),
                                 count == 1 ? "it" : "each"));
  }
  std::vector<Sink> sinks;
  for (const auto& path : call.outputs) {
    const Array& array = program.outputs[sinks.size()];
    sinks.push_back(path == "-" ? write_stream(call.out) : call.formats.create(path, array));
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

}  // namespace

void run_program(const Entry& entry, const Call& call) {
  const Job job = open_job(entry, call);
  const bool prints = entry.print && call.outputs.empty();
  Printout printout;
  const Ports ports{job.sources(), prints ? printout.create(call.runtime.device(), job.program)
                                          : create_files(call, job.program)};
  Steps steps = job.program.prepare(call.runtime, call.schedule, ports);
  run(steps, call.run_options);
  if (prints) entry.print(call, job.program, printout.written);
}

}  // namespace sluice::command
