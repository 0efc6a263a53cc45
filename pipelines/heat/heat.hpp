#pragma once

#include <sluice/command/command.hpp>

namespace sluice::pipelines {

struct HeatOptions {
  Count steps = 100;
  float rate = 0.1F;
};

/// Diffusion. In each step a cell gains `rate` times what its 4 or 6 neighbours have more than it,
/// and a missing neighbour is the cell itself. Throws `InputError` unless `volume` is float32 with
/// 2 or 3 axes.
Program heat_program(const Array& volume, const HeatOptions& options = {});

void heat_reference(const Array& volume, const HeatOptions& options, const Ports& ports);

command::Entry heat_entry();

}  // namespace sluice::pipelines
