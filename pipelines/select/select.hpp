#pragma once

#include <sluice/command/command.hpp>

namespace sluice::pipelines {

/// The values greater than `above`, in C order, as one ragged axis. Integers are compared with
/// `above` exactly. For floats it is first rounded to their type, as in NumPy. `above` must not be
/// NaN.
Program select_program(const Array& array, long double above);

void select_reference(Type type, long double above, const Ports& ports);

command::Entry select_entry();

}  // namespace sluice::pipelines
