#include <sluice/units.hpp>

#include <fmt/format.h>

#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <limits>

#include <sluice/error.hpp>

namespace sluice {
namespace {

constexpr std::uint64_t largest = std::numeric_limits<std::int64_t>::max();

/// The bytes in one `unit`, or 0 if it is none.
long double scale_of(std::string_view text) {
  std::string unit;
  for (const char c : text) {
    if (c != ' ') unit += static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  }
  if (unit.empty() || unit == "b") return 1;
  const auto power = std::string_view("kmgt").find(unit.front());
  const auto rest = unit.substr(1);
  if (power == std::string_view::npos || !(rest.empty() || rest == "ib" || rest == "b")) return 0;
  return std::pow(rest == "b" ? 1000.0L : 1024.0L, static_cast<long double>(power + 1));
}

}  // namespace

void detail::throw_negative(std::int64_t value) {
  throw InputError(fmt::format("a count cannot be negative, but it is {}", value));
}

std::uint64_t checked_product(std::uint64_t a, std::uint64_t b, std::string_view what) {
  if (b != 0 && a > largest / b) {
    throw InputError(fmt::format("{} is too large: {} times {} passes 2^63", what, a, b));
  }
  return a * b;
}

std::uint64_t parse_size(std::string_view text) {
  // For a long double, libstdc++ 12 may call strlen on the text, so it needs a terminator.
  const std::string copy(text);
  const char* const last = copy.data() + copy.size();
  long double number = 0;
  const auto [rest, error] = std::from_chars(copy.data(), last, number, std::chars_format::fixed);
  const long double scale = scale_of({rest, last});
  if (error != std::errc{} || scale == 0 || !(number >= 0)) {
    throw InputError(
        fmt::format("\"{}\" is not a size; write it like 4096, 64KiB or 1.5GiB", text));
  }
  if (number * scale > static_cast<long double>(largest)) {
    throw InputError(fmt::format("the size {} is too large; the most is 2^63 - 1 bytes", text));
  }
  return static_cast<std::uint64_t>(std::llround(number * scale));
}

std::string format_size(std::uint64_t bytes) {
  constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  auto value = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; value >= 1024; ++unit) value /= 1024;
  return fmt::format("{:.4g} {}", value, units.at(unit));
}

}  // namespace sluice
