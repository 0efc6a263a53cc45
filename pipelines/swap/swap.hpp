#pragma once

#include <sluice/command/command.hpp>
#include <sluice/ops.hpp>

namespace sluice::pipelines {

/// Exchanges values 0 and 1, 2 and 3 and so on, in C order. An odd last one stays.
Program swap_program(const Array& array);

void swap_reference(Type type, const Ports& ports);

/// For `Entry::kernels`.
std::vector<Launch> swap_kernels();

command::Entry swap_entry();

}  // namespace sluice::pipelines
