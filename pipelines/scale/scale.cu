#include "scale/scale.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include <sluice/error.hpp>

#include "scale/functor.hpp"
#include "shared/instantiate.hpp"

namespace sluice::pipelines {
namespace {

/// A number in two's complement, lowest word first. The first two words are its fraction.
using Fixed = std::array<std::uint64_t, 5>;

Fixed to_fixed(long double value) {
  Fixed words{};
  bool carry = true;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const long double shifted = std::ldexp(std::abs(value), 128 - 64 * static_cast<int>(i));
    words[i] = static_cast<std::uint64_t>(std::fmod(shifted, 0x1p64L));
    if (value >= 0) continue;
    words[i] = ~words[i] + (carry ? 1 : 0);
    carry = carry && words[i] == 0;
  }
  return words;
}

/// For 64-bit integers, which a `double` cannot hold.
template <class T>
struct ScaleExactly {
  Fixed by;
  Fixed minus_by;
  Fixed plus;

  SLUICE_FN T operator()(T x) const {
    using Limits = std::numeric_limits<T>;
    const auto bits = static_cast<std::uint64_t>(x);
    const bool negative = std::is_signed_v<T> && bits >> 63 != 0;
    Fixed y{};
    __uint128_t sum = 0;
    for (std::size_t i = 0; i < y.size(); ++i, sum >>= 64) {
      sum += __uint128_t{negative ? minus_by[i] : by[i]} * (negative ? 0 - bits : bits) + plus[i];
      y[i] = static_cast<std::uint64_t>(sum);
    }

    const auto high = static_cast<__int128_t>(__uint128_t{y[4]} << 64 | y[3]);
    if (high > 0) return Limits::max();
    if (high < -1) return Limits::min();
    constexpr std::uint64_t half = std::uint64_t{1} << 63;
    const bool up = y[1] > half || (y[1] == half && (y[0] != 0 || y[2] % 2 != 0));
    const __int128_t rounded = high * (__int128_t{1} << 64) + y[2] + (up ? 1 : 0);
    return static_cast<T>(std::clamp<__int128_t>(rounded, Limits::min(), Limits::max()));
  }
};

void check_fixed(const std::string& flag, long double value) {
  if (value == 0 || (std::abs(value) >= 1e-20 && std::abs(value) <= 1e37)) return;
  throw InputError(flag +
                   " is too large or too small to scale 64-bit integers exactly; make it 0, " +
                   "or from 1e-20 to 1e37 in magnitude");
}

}  // namespace

void check_scale(Type type, const ops::ScaleOptions& line) {
  if (type != Type::i64 && type != Type::u64) return;
  check_fixed("--by", line.by);
  check_fixed("--plus", line.plus);
}

std::vector<Launch> scale_kernels() { return {command::map_launch<Scale<float>, float>("scale")}; }

}  // namespace sluice::pipelines

namespace sluice::ops {

template <Number T>
Channel<T> scale(Pipeline& job, Channel<T> x, const ScaleOptions& options) {
  using namespace pipelines;
  check_scale(type_of<T>(), options);
  const auto [by, plus] = options;
  if constexpr (std::is_integral_v<T> && sizeof(T) == 8) {
    return job.map("scale", ScaleExactly<T>{to_fixed(by), to_fixed(-by), to_fixed(plus)}, x);
  } else {
    return job.map("scale", Scale<T>{static_cast<double>(by), static_cast<double>(plus)}, x);
  }
}

SLUICE_INSTANTIATE(scale);

}  // namespace sluice::ops
