#pragma once

// Notes on flags that are valid, but may not do what was meant.

#include <vector>

#include "command/request.hpp"

namespace sluice::command {

/// What the command line alone shows: a spelling that means something else elsewhere, and
/// `--dtype` or `--shape` for an entry that reads no arrays.
void note_doubtful_flags(const Request& request, const Call& call);

/// What the inputs show: that `--dtype` or `--shape` had no say in any of them.
void note_unused_raw_flags(const Entry& entry, const Call& call, const std::vector<Input>& inputs);

}  // namespace sluice::command
