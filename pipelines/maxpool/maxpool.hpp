#pragma once

#include <sluice/command/command.hpp>

namespace sluice::pipelines {

/// The largest value of the 4×4 window that starts at each position, cut at the edges, for each
/// channel. A NaN counts as the largest.
Program maxpool_program(const Array& array);

void maxpool_reference(const Array& array, const Ports& ports);

command::Entry maxpool_entry();

}  // namespace sluice::pipelines
