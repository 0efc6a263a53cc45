#pragma once

#include <sluice/command/command.hpp>
#include <sluice/ops.hpp>

namespace sluice::pipelines {

/// `ops::maxpool` of the array as a `Raster`.
Program maxpool_program(const Array& array);

void maxpool_reference(const Array& array, const Ports& ports);

/// For `Entry::kernels`.
std::vector<Launch> maxpool_kernels();

command::Entry maxpool_entry();

}  // namespace sluice::pipelines
