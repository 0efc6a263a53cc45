#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include <sluice/pipeline/detail/spec.hpp>
#include <sluice/units.hpp>

namespace sluice::detail {

// What outputs hold before a run. As floats they are huge and of opposite signs, so a value that
// either side leaves unwritten fails under any tolerance. As `__half` they are NaNs, which for the
// same reason match no other NaN.
constexpr std::byte expected_poison{0xfe};
constexpr std::byte actual_poison{0x7e};

/// What a thread takes at a time when memory is filled, copied or compared.
constexpr std::uint64_t range_bytes = 4_MiB;

void fill(std::span<std::byte> bytes, std::byte value);

/// How the values of one output are compared.
struct Agreement {
  /// For values of a plain number type.
  static Agreement of_numbers(Type type, double tolerance);
  /// For values of any type. The floats of a total get a tolerance that suits their precision, and
  /// others none. Throws `InputError` for a field that lies outside the value.
  static Agreement of(const ValueType& value, bool is_total);

  double tolerance_of(const Field& field) const;
  double largest_tolerance() const;

  std::uint64_t value_bytes = 1;
  /// Bytes that are in no field are padding, and are not compared.
  Fields fields{};
  bool is_total = false;
  /// As in `Program`. If set, it holds for all floats, in a total or not.
  std::optional<double> tolerance{};
};

/// Says where `actual` first differs, or is empty. NaN matches only NaN, and an infinity only
/// itself.
std::string mismatch(const Agreement& agreement, std::span<const std::byte> expected,
                     std::span<const std::byte> actual);

}  // namespace sluice::detail
