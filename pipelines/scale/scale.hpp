#pragma once

#include <sluice/command/command.hpp>
#include <sluice/ops.hpp>

namespace sluice::pipelines {

/// `ops::scale`, which keeps the array's type. Throws as `check_scale` does.
Program scale_program(const Array& array, const ops::ScaleOptions& line);

/// Throws `InputError` unless values of that type can be scaled so.
void check_scale(Type type, const ops::ScaleOptions& line);

void scale_reference(Type type, const ops::ScaleOptions& line, const Ports& ports);

/// For `Entry::kernels`.
std::vector<Launch> scale_kernels();

command::Entry scale_entry();

}  // namespace sluice::pipelines
