#pragma once

#include <cstdint>

/// Compiles an op for each `Number`. Its header only declares it, so that its users need no nvcc.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define SLUICE_INSTANTIATE(op)                            \
  template decltype(op<std::uint8_t>) op<std::uint8_t>;   \
  template decltype(op<std::int8_t>) op<std::int8_t>;     \
  template decltype(op<std::uint16_t>) op<std::uint16_t>; \
  template decltype(op<std::int16_t>) op<std::int16_t>;   \
  template decltype(op<std::uint32_t>) op<std::uint32_t>; \
  template decltype(op<std::int32_t>) op<std::int32_t>;   \
  template decltype(op<std::uint64_t>) op<std::uint64_t>; \
  template decltype(op<std::int64_t>) op<std::int64_t>;   \
  template decltype(op<float>) op<float>;                 \
  template decltype(op<double>) op<double>
// NOLINTEND(bugprone-macro-parentheses)
