#include "scale/scale.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <optional>

#include <sluice/error.hpp>

namespace sluice::pipelines {
namespace {

template <class T>
struct Scale {
  double by;
  double plus;

  SLUICE_FN T operator()(T x) const {
#ifdef __CUDA_ARCH__
    // Not fused, so that both backends give the same bits.
    const double y = __dadd_rn(__dmul_rn(by, x), plus);
#else
    const double y = by * x + plus;
#endif
    if constexpr (std::is_integral_v<T>) {
      using Limits = std::numeric_limits<T>;
      return static_cast<T>(fmin(fmax(rint(y), double{Limits::min()}), double{Limits::max()}));
    } else {
      return static_cast<T>(y);
    }
  }
};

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

template <class T>
void define(Pipeline& job, const Ports& ports, std::uint64_t width, const Line& line) {
  const auto x = job.input<T>(ports.inputs[0], {.width = width, .name = "x"});
  if constexpr (std::is_integral_v<T> && sizeof(T) == 8) {
    const ScaleExactly<T> scale{to_fixed(line.by), to_fixed(-line.by), to_fixed(line.plus)};
    job.output(job.map("scale", scale, x), ports.outputs[0]);
  } else {
    const Scale<T> scale{static_cast<double>(line.by), static_cast<double>(line.plus)};
    job.output(job.map("scale", scale, x), ports.outputs[0]);
  }
}

void check_fixed(const std::string& flag, long double value) {
  if (value == 0 || (std::abs(value) >= 1e-20 && std::abs(value) <= 1e37)) return;
  throw InputError(flag +
                   " is too large or too small to scale 64-bit integers exactly; make it 0, " +
                   "or from 1e-20 to 1e37 in magnitude");
}

/// A whole number keeps the digits that a `double` would lose.
long double number_of(const command::Call& call, const std::string& option) {
  const double nearest = call.number(option);
  const bool whole = std::abs(nearest) > 0x1p52 && std::abs(nearest) <= 0x1p64;
  return whole ? std::rint(std::strtold(call.text(option).c_str(), nullptr)) : nearest;
}

Line line_of(const command::Call& call) { return {number_of(call, "by"), number_of(call, "plus")}; }

Program for_inputs(const command::Call& call, const std::vector<command::Input>& inputs) {
  return scale_program(inputs[0].array, line_of(call));
}

/// What `sample` becomes, unless another sample becomes the same. A line only rises or only falls,
/// so the two neighbours tell.
template <class T>
std::optional<std::uint16_t> scaled_uniquely(const Line& line, int sample) {
  const Scale<T> scale{static_cast<double>(line.by), static_cast<double>(line.plus)};
  const T result = scale(static_cast<T>(sample));
  for (const int other : {sample - 1, sample + 1}) {
    const bool exists = other >= 0 && other <= std::numeric_limits<T>::max();
    if (exists && scale(static_cast<T>(other)) == result) return std::nullopt;
  }
  return result;
}

/// The transparent colour is scaled with the pixels, unless opaque ones might end up with it too.
Appearance scaled_appearance(const command::Call& call, const std::vector<command::Input>& inputs) {
  const Line line = line_of(call);
  const auto scaled = inputs[0].array.type == Type::u8 ? scaled_uniquely<std::uint8_t>
                                                       : scaled_uniquely<std::uint16_t>;
  Appearance appearance = inputs[0].appearance;
  bool unique = true;
  for (std::uint16_t& sample : appearance.transparent_colour) {
    const auto result = scaled(line, sample);
    unique = unique && result.has_value();
    sample = result.value_or(sample);
  }
  return keep_only(appearance, {.orientation = true,
                                .largest_value = line.by == 1 && line.plus == 0,
                                .transparent_colour = unique,
                                .icc_profile = true,
                                .png_chunks = true});
}

}  // namespace

Program scale_program(const Array& array, const Line& line) {
  if (array.type == Type::i64 || array.type == Type::u64) {
    check_fixed("--by", line.by);
    check_fixed("--plus", line.plus);
  }
  const auto define_for_type = [=](Pipeline& job, const Ports& ports, std::uint64_t width) {
    with_type(array.type, [&](auto zero) { define<decltype(zero)>(job, ports, width, line); });
  };
  return {.name = "scale",
          .inputs = {array},
          .outputs = {array},
          .prepare = value_by_value(array, define_for_type),
          .reference = [=](const Ports& ports) { scale_reference(array.type, line, ports); }};
}

command::Entry scale_entry() {
  return {.name = "scale",
          .summary = "each value times --by, plus --plus; integers round and saturate",
          .inputs = {"X"},
          .options = {{"by", "1", "the factor"}, {"plus", "0", "what is then added"}},
          .program = for_inputs,
          .kernels = {command::map_launch<Scale<float>, float>("scale")},
          .appearance = scaled_appearance};
}

}  // namespace sluice::pipelines
