#include "command/job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <span>

#include <sluice/error.hpp>
#include <sluice/graph/stop.hpp>

#include "command/flag_notes.hpp"
#include "command/numbers.hpp"
#include "command/pipes.hpp"
#include "device/stop_scope.hpp"

namespace sluice::command {
namespace {

Job job_of(const Entry& entry, const Call& call, std::vector<Input> inputs) {
  note_unused_raw_flags(entry, call, inputs);
  Program program = program_of(entry, call, inputs);
  return {std::move(inputs), std::move(program)};
}

}  // namespace

Program program_of(const Entry& entry, const Call& call, const std::vector<Input>& inputs) {
  if (!entry.program)
    throw InputError(fmt::format("{} has no program; set the entry's program", entry.name));
  Program program = entry.program(call, inputs);
  program.name = entry.name;
  return program;
}

Appearance output_appearance(const Entry& entry, const Call& call, const std::vector<Input>& inputs,
                             const Array& output) {
  if (entry.appearance) return entry.appearance(call, inputs);
  const auto rows_and_columns = [](const Array& array) {
    return std::span(array.shape).first(std::min<std::size_t>(array.shape.size(), 2));
  };
  const bool picture =
      !inputs.empty() &&
      std::ranges::equal(rows_and_columns(output), rows_and_columns(inputs.front().array));
  return picture ? appearance_of_new_values(call, inputs) : Appearance{};
}

std::vector<Input> generate_inputs(const Entry& entry, const Call& call, std::uint64_t size) {
  if (entry.generate) return entry.generate(call, size);
  const Type type = call.raw.type.value_or(Type::f32);
  const Array array{type, call.raw.shape.value_or(std::vector{divide_up(size, size_of(type))})};
  std::vector<Input> inputs;
  for (const std::string& name : entry.inputs) {
    inputs.push_back(random_input(array, inputs.size() + 1));
    inputs.back().source.name = name;
  }
  return inputs;
}

std::vector<Source> Job::sources() const {
  std::vector<Source> all(inputs.size());
  std::ranges::transform(inputs, all.begin(), &Input::source);
  return all;
}

void check_file_count(const Entry& entry, std::size_t files) {
  if (files == entry.inputs.size()) return;
  throw InputError(fmt::format(
      "{} reads {} file{}, but got {}; name {}{}", entry.name, entry.inputs.size(),
      entry.inputs.size() == 1 ? "" : "s", files,
      entry.inputs.empty() ? "none" : fmt::format("{}", fmt::join(entry.inputs, " and ")),
      entry.inputs.size() == 1 && files > 1 ? ", or run the job for each with --each" : ""));
}

// Pipes are opened side by side: one program may write them all, and wait for each to be read.
std::vector<Input> open_files(const Formats& formats,
                              const std::vector<std::filesystem::path>& paths, const Raw& raw) {
  std::stop_source stop;
  const std::stop_callback forward(task_stop_token(), [&] { stop.request_stop(); });
  std::vector<std::future<Input>> opening;
  opening.reserve(paths.size());
  for (const auto& path : paths) {
    opening.push_back(std::async(is_pipe(path) ? std::launch::async : std::launch::deferred, [&] {
      const detail::StopScope scope(stop.get_token());
      return formats.open(path, raw);
    }));
  }
  try {
    std::vector<Input> inputs(opening.size());
    std::ranges::transform(opening, inputs.begin(), &std::future<Input>::get);
    return inputs;
  } catch (...) {
    stop.request_stop();
    throw;
  }
}

Job open_job(const Entry& entry, const Call& call) {
  check_file_count(entry, call.inputs.size());
  return job_of(entry, call,
                entry.open ? entry.open(call) : open_files(call.formats, call.inputs, call.raw));
}

Job open_or_generate_job(const Request& request, const Call& call) {
  const Entry& entry = *request.entry;
  const auto text = request.flag("--size");
  if (text && (!call.inputs.empty() || call.raw.shape)) {
    throw InputError(fmt::format("--size and {} both say how large the job is; leave one out",
                                 call.inputs.empty() ? "--shape" : "the input files"));
  }
  if (!call.inputs.empty()) {
    if (request.verb == Verb::plan) return open_job(entry, call);
    // Measuring reads an input more than once, which a pipe does not allow.
    Call measuring = call;
    measuring.formats.open = [open = call.formats.open](const auto& path, const Raw& raw) {
      Input input = open(path, raw);
      if (is_pipe(path)) input.source = make_seekable(input.source);
      return input;
    };
    return open_job(entry, measuring);
  }
  if ((text || call.raw.shape) && entry.inputs.empty() && !entry.generate) {
    throw InputError(
        fmt::format("{} has no input for {} to size; see its --help for its own options",
                    entry.name, text ? "--size" : "--shape"));
  }
  const std::uint64_t usual = call.runtime.backend() == Backend::cuda ? 256_MiB : 16_MiB;
  const std::uint64_t size = text ? parse_bytes("--size", *text, most_size) : usual;
  return job_of(entry, call, generate_inputs(entry, call, size));
}

}  // namespace sluice::command
