#include "balanced/balanced.hpp"

namespace sluice::pipelines {
namespace {

std::uint32_t power(std::uint32_t a, std::uint32_t n) {
  return n == 0 ? 1 : power(a * a, n / 2) * (n % 2 != 0 ? a : 1);
}

/// 1 + a + ... + a^(n-1).
std::uint32_t series(std::uint32_t a, std::uint32_t n) {
  if (n == 0) return 0;
  return n % 2 != 0 ? 1 + a * series(a, n - 1) : (1 + a) * series(a * a, n / 2);
}

}  // namespace

void balanced_reference(const Recurrence& recurrence, const Ports& ports) {
  const auto x = values_of<std::uint32_t>(ports.inputs[0]);
  const auto y = values_of<std::uint32_t>(ports.outputs[0]);
  const std::uint32_t factor = power(recurrence.a, recurrence.work);
  const std::uint32_t offset = recurrence.c * series(recurrence.a, recurrence.work);
  for (std::size_t i = 0; i < y.size(); ++i) y[i] = factor * x[i] + offset;
}

}  // namespace sluice::pipelines
