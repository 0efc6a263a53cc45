#pragma once

#include "command/console.hpp"
#include "command/request.hpp"

namespace sluice::command {

/// Whether the input can only be read once, as it comes.
bool is_pipe(const std::string& name);

/// Throws `InputError` if two readers would each take a part of one pipe among the inputs.
void check_pipes(const Request& request, Console& console);

}  // namespace sluice::command
