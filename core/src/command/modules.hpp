#pragma once

#include <filesystem>

namespace sluice::command {

/// A shared library that comes with the command: beside it in a build, or in the installation's
/// library folder. If it is in neither, this is the bare name, which the loader searches for.
std::filesystem::path find_module(const char* name);

}  // namespace sluice::command
