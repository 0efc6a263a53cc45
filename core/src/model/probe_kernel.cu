#include "model/probe_parts.hpp"

namespace sluice::detail {
namespace {

struct Arithmetic {
  std::uint32_t steps;
  float factor;
  float* never_written;

  SLUICE_FN void operator()(std::uint64_t index) const {
    auto value = static_cast<float>(index % 2);
    for (std::uint32_t done = 64; done <= steps; done += 64) {
      // A fixed count is unrolled, so that nearly every instruction is a multiply-add.
      for (int step = 0; step < 64; ++step) value = value * factor + 1;
    }
    if (value < 0) *never_written = value;
  }
};

}  // namespace

Kernel arithmetic_kernel(std::uint64_t threads, std::uint32_t steps, float* never_written) {
  return each("probe", threads, Arithmetic{steps, 0.5F, never_written});
}

}  // namespace sluice::detail
