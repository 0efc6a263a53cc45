#pragma once

#include <sluice/command/command.hpp>
#include <sluice/ops.hpp>

namespace sluice::pipelines {

/// x / (1 + e^-x) for each value.
Program silu_program(const Array& array);

void silu_reference(Type type, const Ports& ports);

/// For `Entry::kernels`.
std::vector<Launch> silu_kernels();

command::Entry silu_entry();

}  // namespace sluice::pipelines
