#pragma once

// From a request's text to the library's options. Each throws `InputError`.

#include <future>

#include "command/console.hpp"
#include "command/request.hpp"

namespace sluice::command {

Schedule schedule_of(const Request& request);
RuntimeOptions runtime_options(const Request& request);

/// Falls back to `cpu` as the library does, but says so through the console.
Runtime open_runtime(const Request& request, Console& console);

/// Begins to open it on another thread, since CUDA takes long to start. `get` finishes that.
std::future<Runtime> start_runtime(const Request& request, Console& console);

Raw raw_of(const Request& request, Console& console);

Call call_of(const Tool& tool, const Request& request, const Schedule& schedule, Runtime& runtime,
             Console& console);

/// Throws `InputError` if `flags` gives an option a value that is not among its choices.
void check_choices(const Entry& entry, const std::map<std::string, std::string>& flags);

/// Sets the entry's options in `call`: from `flags`, by their names with the dashes, or else to
/// their defaults.
void set_options(Call& call, const Entry& entry, const std::map<std::string, std::string>& flags);

}  // namespace sluice::command
