#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "scale/scale.hpp"

namespace sluice::pipelines {
namespace {

/// Two numbers of 32 bits each, so that their products fit a `long double`.
std::array<long double, 2> halves(long double value) {
  int exponent = 0;
  const long double top = std::trunc(std::frexp(value, &exponent) * 0x1p32L);
  return {std::ldexp(top, exponent - 32), value - std::ldexp(top, exponent - 32)};
}

/// The whole number nearest to the line's value at `x`. Far beyond 64 bits, it is just a huge
/// number of the right sign.
__int128_t nearest(const ops::ScaleOptions& line, long double x) {
  if (std::abs(line.by * x) > 0x1p125L) return (line.by * x > 0 ? 1 : -1) * (__int128_t{1} << 100);
  const auto [a, b] = halves(line.by);
  const auto [c, d] = halves(x);
  constexpr __int128_t one = __int128_t{1} << 120;
  __int128_t whole = 0;
  __int128_t fraction = 0;
  for (const long double term : {a * c, a * d, b * c, b * d, line.plus}) {
    whole += static_cast<__int128_t>(term);
    fraction += static_cast<__int128_t>((term - std::trunc(term)) * 0x1p120L);
  }
  whole += fraction >> 120;
  fraction &= one - 1;
  return whole + (fraction > one / 2 || (fraction == one / 2 && whole % 2 != 0) ? 1 : 0);
}

}  // namespace

void scale_reference(Type type, const ops::ScaleOptions& line, const Ports& ports) {
  const auto by = static_cast<double>(line.by);
  const auto plus = static_cast<double>(line.plus);
  with_type(type, [&]<class T>(T) {
    using Limits = std::numeric_limits<T>;
    const auto x = values_of<T>(ports.inputs[0]);
    const auto y = values_of<T>(ports.outputs[0]);
    for (std::size_t i = 0; i < y.size(); ++i) {
      if constexpr (std::is_floating_point_v<T>) {
        y[i] = static_cast<T>(by * x[i] + plus);
      } else if constexpr (sizeof(T) < 8) {
        y[i] = static_cast<T>(
            std::lrint(std::clamp<double>(by * x[i] + plus, Limits::min(), Limits::max())));
      } else {
        y[i] = static_cast<T>(
            std::clamp<__int128_t>(nearest(line, x[i]), Limits::min(), Limits::max()));
      }
    }
  });
}

}  // namespace sluice::pipelines
