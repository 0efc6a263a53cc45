#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

#include <sluice/detail/needs_cxx20.hpp>

namespace sluice {

namespace detail {
[[noreturn]] void throw_negative(std::int64_t value);
}

/// A number of items or bytes. It takes any integer type, so `{.width = columns}` never narrows.
class Count {
 public:
  constexpr Count() = default;

  /// Throws `InputError` for a negative value.
  template <std::integral Integer>
  constexpr Count(Integer value) : value_(static_cast<std::uint64_t>(value)) {
    if constexpr (std::signed_integral<Integer>) {
      if (value < 0) detail::throw_negative(value);
    }
  }

  constexpr operator std::uint64_t() const { return value_; }

 private:
  std::uint64_t value_ = 0;
};

inline namespace literals {
// NOLINTBEGIN(readability-identifier-naming)
constexpr std::uint64_t operator""_KiB(unsigned long long n) { return n << 10; }
constexpr std::uint64_t operator""_MiB(unsigned long long n) { return n << 20; }
constexpr std::uint64_t operator""_GiB(unsigned long long n) { return n << 30; }
// NOLINTEND(readability-identifier-naming)
}  // namespace literals

/// n / divisor, rounded up.
constexpr std::uint64_t divide_up(std::uint64_t n, std::uint64_t divisor) {
  return n / divisor + (n % divisor != 0 ? 1 : 0);
}

/// The least multiple that is at least n.
constexpr std::uint64_t round_up(std::uint64_t n, std::uint64_t multiple) {
  return divide_up(n, multiple) * multiple;
}

/// a * b. Throws `InputError`, naming `what`, where the product does not fit in 63 bits.
std::uint64_t checked_product(std::uint64_t a, std::uint64_t b, std::string_view what);

/// Reads "4096", "64KiB", "1.5 GiB" or "2GB", in any letter case. K, M, G and T alone are binary.
/// Throws `InputError`.
std::uint64_t parse_size(std::string_view text);

/// "512 B", "1.5 MiB".
std::string format_size(std::uint64_t bytes);

}  // namespace sluice
