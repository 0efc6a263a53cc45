#pragma once

#include <sluice/command/command.hpp>

namespace sluice::pipelines {

/// The `sluice` command: every built-in pipeline, on the file formats of io/.
command::Tool builtins();

}  // namespace sluice::pipelines
