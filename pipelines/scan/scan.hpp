#pragma once

#include <cstdint>
#include <type_traits>

#include <sluice/command/command.hpp>

namespace sluice::pipelines {

/// Floats keep their type. Integers get 64 bits, and keep their signedness.
template <class T>
using ScanResult =
    std::conditional_t<std::is_floating_point_v<T>, T,
                       std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>>;

/// Inclusive prefix sums in C order, in the same shape. Integers wrap, and floats add up in double.
Program scan_program(const Array& array);

void scan_reference(Type type, const Ports& ports);

command::Entry scan_entry();

}  // namespace sluice::pipelines
