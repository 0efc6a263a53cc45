#pragma once

#include <sluice/command/command.hpp>
#include <sluice/ops.hpp>

namespace sluice::pipelines {

/// One value: the total of all. Integers add up in 64 bits and wrap, and floats in double.
Program sum_program(const Array& array);

void sum_reference(Type type, const Ports& ports);

/// For `Entry::kernels`.
std::vector<Launch> sum_kernels();

command::Entry sum_entry();

}  // namespace sluice::pipelines
