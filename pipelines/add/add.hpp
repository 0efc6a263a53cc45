#pragma once

#include <sluice/command/command.hpp>
#include <sluice/ops.hpp>

namespace sluice::pipelines {

/// c = a + b, for two inputs like `array`. Integers saturate.
Program add_program(const Array& array);

void add_reference(Type type, const Ports& ports);

/// For `Entry::kernels`.
std::vector<Launch> add_kernels();

command::Entry add_entry();

}  // namespace sluice::pipelines
