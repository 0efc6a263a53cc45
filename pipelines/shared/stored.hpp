#pragma once

// A signed integer type shares its kernels with the unsigned one, and hands them its sign bit. That
// leaves six types to compile instead of ten.

#include <cstdint>
#include <type_traits>

namespace sluice::pipelines {

template <class T>
using Stored = typename std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>,
                                           std::type_identity<T>>::type;

/// 0 for any type but a signed integer.
template <class T>
constexpr std::uint64_t sign_bit =
    std::is_same_v<T, Stored<T>> ? 0 : std::uint64_t{1} << (8 * sizeof(T) - 1);

}  // namespace sluice::pipelines
