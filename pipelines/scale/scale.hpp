#pragma once

#include <sluice/command/command.hpp>

namespace sluice::pipelines {

/// y = by x + plus. Each is a `double`, or a whole number of up to 64 bits.
struct Line {
  long double by = 1;
  long double plus = 0;
};

/// The result keeps the array's type. It is computed in `double`, with the product rounded before
/// the sum; for 64-bit integers it is exact. Integers round to the nearest, ties to even, and
/// saturate. Throws `InputError` for 64-bit integers unless both numbers are 0 or from 1e-20 to
/// 1e37 in magnitude.
Program scale_program(const Array& array, const Line& line);

void scale_reference(Type type, const Line& line, const Ports& ports);

command::Entry scale_entry();

}  // namespace sluice::pipelines
