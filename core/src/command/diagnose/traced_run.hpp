#pragma once

#include <string>
#include <vector>

#include "command/console.hpp"

namespace sluice::command {

/// Runs a program with the tracer loaded, and returns the text of its capture. If the program used
/// CUDA and `measure_link` is set, the link is probed once it has ended. Throws `InputError` if the
/// program cannot start, or the tracer cannot be loaded.
std::string run_traced(const std::vector<std::string>& program, bool measure_link,
                       Console& console);

}  // namespace sluice::command
