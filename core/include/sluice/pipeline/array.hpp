#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace sluice {

/// The type of a value, where it is known only at run time.
enum class Type { u8, i8, u16, i16, u32, i32, u64, i64, f32, f64 };

/// Calls `f(T{})` with the C++ type that `type` stands for.
template <class F>
constexpr decltype(auto) with_type(Type type, F&& f) {
  // clang-format off
  switch (type) {
    case Type::u8: return f(std::uint8_t{});
    case Type::i8: return f(std::int8_t{});
    case Type::u16: return f(std::uint16_t{});
    case Type::i16: return f(std::int16_t{});
    case Type::u32: return f(std::uint32_t{});
    case Type::i32: return f(std::int32_t{});
    case Type::u64: return f(std::uint64_t{});
    case Type::i64: return f(std::int64_t{});
    case Type::f32: return f(float{});
    case Type::f64: break;
  }
  // clang-format on
  return f(double{});
}

/// The `Type` of `T`. What is not a number counts as bytes.
template <class T>
constexpr Type type_of() {
  if constexpr (std::is_same_v<T, float>) return Type::f32;
  if constexpr (std::is_same_v<T, double>) return Type::f64;
  if constexpr (std::is_integral_v<T>) {
    constexpr bool sign = std::is_signed_v<T>;
    if (sizeof(T) == 1) return sign ? Type::i8 : Type::u8;
    if (sizeof(T) == 2) return sign ? Type::i16 : Type::u16;
    if (sizeof(T) == 4) return sign ? Type::i32 : Type::u32;
    if (sizeof(T) == 8) return sign ? Type::i64 : Type::u64;
  }
  return Type::u8;
}

/// In bytes.
constexpr std::uint64_t size_of(Type type) {
  return with_type(type, [](auto value) { return sizeof(value); });
}

/// NumPy's name: "uint8", "float32".
std::string_view to_string(Type type);

/// Reads NumPy's name or the enumerator's. Throws `InputError`.
Type parse_type(std::string_view name);

/// The type and shape of values in C order. The items are the first axis.
struct Array {
  Type type = Type::f32;
  /// Empty for a single value.
  std::vector<std::uint64_t> shape{};
  /// Only a run tells the length; `shape` is the most there can be.
  bool ragged = false;

  std::uint64_t items() const { return shape.empty() ? 1 : shape.front(); }
  /// Values per item. This, `values` and `bytes` throw `InputError` where they would overflow.
  std::uint64_t width() const;
  std::uint64_t values() const;
  std::uint64_t bytes() const;

  bool operator==(const Array&) const = default;
};

/// "float32 (3, 4)".
std::string to_string(const Array& array);

}  // namespace sluice
