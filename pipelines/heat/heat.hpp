#pragma once

#include <sluice/command/command.hpp>
#include <sluice/ops.hpp>

namespace sluice::pipelines {

using ops::HeatOptions;

/// `ops::heat`. Throws `InputError` unless `volume` is float32 with 2 or 3 axes.
Program heat_program(const Array& volume, HeatOptions options = {});

void heat_reference(const Array& volume, const HeatOptions& options, const Ports& ports);

command::Entry heat_entry();

}  // namespace sluice::pipelines
