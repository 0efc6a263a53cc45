#pragma once

#include <sluice/command/command.hpp>
#include <sluice/ops.hpp>

namespace sluice::pipelines {

/// Inclusive prefix sums in C order, in the same shape. Integers wrap, and floats add up in double.
Program scan_program(const Array& array);

void scan_reference(Type type, const Ports& ports);

/// For `Entry::kernels`.
std::vector<Launch> scan_kernels();

command::Entry scan_entry();

}  // namespace sluice::pipelines
