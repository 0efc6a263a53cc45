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

void check_file_count(const Entry& entry, std::size_t files);

/// From the call's files. Only their headers are read.
Job open_job(const Entry& entry, const Call& call);

/// The same; or, with no files, from generated inputs.
Job open_or_generate_job(const Request& request, const Call& call);

}  // namespace sluice::command
