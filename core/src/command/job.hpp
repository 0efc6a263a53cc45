#pragma once

#include <vector>

#include "command/request.hpp"

namespace sluice::command {

/// An entry's program, with the inputs that it was made for.
struct Job {
  std::vector<Input> inputs;
  Program program;

  std::vector<Source> sources() const;
};

// An entry's functions, or what stands in where they are unset.

Program program_of(const Entry& entry, const Call& call, const std::vector<Input>& inputs);
std::vector<Input> generate_inputs(const Entry& entry, const Call& call, std::uint64_t size);
Appearance output_appearance(const Entry& entry, const Call& call, const std::vector<Input>& inputs,
                             const Array& output);

void check_file_count(const Entry& entry, std::size_t files);

std::vector<Input> open_files(const Formats& formats,
                              const std::vector<std::filesystem::path>& paths, const Raw& raw);

/// From the call's files. Only their headers are read.
Job open_job(const Entry& entry, const Call& call);

/// The same; or, with no files, from generated inputs.
Job open_or_generate_job(const Request& request, const Call& call);

}  // namespace sluice::command
