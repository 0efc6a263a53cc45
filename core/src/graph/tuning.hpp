#pragma once
#include <cstdint>
namespace sluice::detail {
struct Tuning {
  std::uint64_t piece = 4 << 20, part = 256 << 10, up = 8, down = 6;
  int fill = 0, drain = 0;
};
inline Tuning tuning;
}  // namespace sluice::detail
