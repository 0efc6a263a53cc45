#pragma once

#include <sluice/command/command.hpp>
#include <sluice/ops.hpp>

namespace sluice::pipelines {

/// `ops::select`, whose result is one ragged axis.
Program select_program(const Array& array, long double above);

void select_reference(Type type, long double above, const Ports& ports);

/// For `Entry::kernels`.
std::vector<Launch> select_kernels();

command::Entry select_entry();

}  // namespace sluice::pipelines
