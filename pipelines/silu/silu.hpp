#pragma once

#include <type_traits>

#include <sluice/command/command.hpp>

namespace sluice::pipelines {

/// Floats keep their type. Integers become float32, or float64 if they have more than 16 bits.
template <class T>
using SiluResult = std::conditional_t<std::is_same_v<T, float> || sizeof(T) <= 2, float, double>;

/// x / (1 + e^-x) for each value.
Program silu_program(const Array& array);

void silu_reference(Type type, const Ports& ports);

command::Entry silu_entry();

}  // namespace sluice::pipelines
