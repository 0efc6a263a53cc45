#pragma once

// Which numbers a value of any type holds, and where. `compare` needs that, since floats may differ
// by their rounding while all other bytes must be equal.

#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <sluice/device/access.hpp>
#include <sluice/pipeline/array.hpp>

// CUDA's 16-bit floats. Their headers are slow to compile, and are missing without the toolkit.
struct __half;         // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)
struct __nv_bfloat16;  // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)

namespace sluice::detail {

/// What a field holds.
enum class Encoding {
  /// The number that its `type` names.
  plain,
  half,
  bfloat16,
  /// Bytes whose meaning is not known.
  unknown,
};

/// `count` numbers that lie end to end within a value, and are of one scale: a single number, or
/// the two parts of a complex one.
struct Field {
  /// In bytes, from the start of the value.
  std::uint64_t offset = 0;
  std::uint64_t count = 1;
  /// Unless the encoding is plain, the unsigned integer of the same size.
  Type type = Type::u8;
  Encoding encoding = Encoding::plain;
};

using Fields = std::vector<Field>;

template <class T>
concept FloatNumber = std::is_same_v<T, float> || std::is_same_v<T, double> ||
                      std::is_same_v<T, __half> || std::is_same_v<T, __nv_bfloat16>;

template <class T, class Part>
concept TwoOf = FloatNumber<Part> && sizeof(T) == 2 * sizeof(Part);

/// `std::complex` and its kin.
template <class T>
concept RealAndImaginary = requires(const T& value) {
  typename T::value_type;
  value.real();
  value.imag();
} && TwoOf<T, typename T::value_type>;

/// `float2`, `cuComplex`, `__half2` and their kin.
template <class T>
concept XAndY = std::is_class_v<T> && std::is_same_v<decltype(T::x), decltype(T::y)> &&
                TwoOf<T, decltype(T::x)>;

/// The float that `T` is, or is a pair of; otherwise void.
template <class T>
struct FloatOf {
  using Number = std::conditional_t<FloatNumber<T>, T, void>;
};
template <RealAndImaginary T>
struct FloatOf<T> {
  using Number = typename T::value_type;
};
template <class T>
  requires XAndY<T> && (!RealAndImaginary<T>)
struct FloatOf<T> {
  using Number = decltype(T::x);
};

/// `count` floats of type `Number`.
template <class Number>
constexpr Field float_field(std::uint64_t offset, std::uint64_t count) {
  if (std::is_same_v<Number, __half>) return {offset, count, Type::u16, Encoding::half};
  if (std::is_same_v<Number, __nv_bfloat16>) return {offset, count, Type::u16, Encoding::bfloat16};
  return {offset, count, std::is_same_v<Number, float> ? Type::f32 : Type::f64};
}

// C++ cannot list a struct's members, but it can test whether `T{a, b, c}` would compile. Such a
// list fills nested structs and arrays member by member. So if `T` accepts as many initialisers as
// it has room for floats, and each of them converts to nothing but a float, then `T` is all floats.

/// Converts only to a member of `Bytes` that is a `Number`, or a pair of them.
template <class Number, std::size_t Bytes, std::size_t Index>
struct OnlyFloats {
  template <class Member,
            class = std::enable_if_t<std::is_same_v<typename FloatOf<Member>::Number, Number>>,
            class = std::enable_if_t<sizeof(Member) == Bytes>>
  operator Member() const;
};

template <class T, class Number, std::size_t Bytes, std::size_t... I>
auto accepts_floats(std::index_sequence<I...>)
    -> decltype(void(T{OnlyFloats<Number, Bytes, I>{}...}), std::true_type{});
template <class T, class Number, std::size_t Bytes>
std::false_type accepts_floats(...);

/// A struct of more members than this is not tried, to keep the compiler's work small.
constexpr std::size_t most_tried_members = 256;

/// If each member of `T` is `Count` floats of type `Number`, adds a field for each.
template <class T, class Number, std::size_t Count>
bool add_float_members(Fields& fields, std::uint64_t offset) {
  constexpr std::size_t bytes = Count * size_of(float_field<Number>(0, 1).type);
  if constexpr (std::is_aggregate_v<T> && !std::is_union_v<T> && sizeof(T) % bytes == 0 &&
                sizeof(T) / bytes <= most_tried_members) {
    using Members = std::make_index_sequence<sizeof(T) / bytes>;
    if constexpr (decltype(accepts_floats<T, Number, bytes>(Members{}))::value) {
      for (std::uint64_t at = 0; at < sizeof(T); at += bytes)
        fields.push_back(float_field<Number>(offset + at, Count));
      return true;
    }
  }
  return false;
}

template <class T, class... Numbers>
bool add_members_of_any(Fields& fields, std::uint64_t offset) {
  return (add_float_members<T, Numbers, 2>(fields, offset) || ...) ||
         (add_float_members<T, Numbers, 1>(fields, offset) || ...);
}

/// The user has written `sluice_members(const T&)`, which returns `std::tie` of the members.
template <class T>
concept ListsMembers = requires(const T& value) { sluice_members(value); };

template <class T>
concept StdArray = requires { std::tuple_size<T>::value; } && Contiguous<T>;

template <class T>
void add_fields(Fields& fields, std::uint64_t offset);

template <class T, class Members, std::size_t... I>
void add_listed_members(Fields& fields, std::uint64_t offset, const T& value,
                        const Members& members, std::index_sequence<I...>) {
  static_assert((std::is_lvalue_reference_v<std::tuple_element_t<I, Members>> && ...),
                "sluice: sluice_members must take a const reference, and return std::tie of the "
                "members");
  const auto start = reinterpret_cast<std::uintptr_t>(&value);
  (add_fields<std::remove_cvref_t<std::tuple_element_t<I, Members>>>(
       fields, offset + (reinterpret_cast<std::uintptr_t>(&std::get<I>(members)) - start)),
   ...);
}

/// Adds the fields of a `T` that lies at `offset`.
template <class T>
void add_fields(Fields& fields, std::uint64_t offset) {
  using Number = typename FloatOf<T>::Number;
  if constexpr (ListsMembers<T>) {
    // Only the members' addresses matter, so `T` need have no default constructor.
    alignas(T) static std::byte storage[sizeof(T)];
    const void* const place = storage;
    const T& value = *static_cast<const T*>(place);
    using Members = decltype(sluice_members(value));
    add_listed_members(fields, offset, value, sluice_members(value),
                       std::make_index_sequence<std::tuple_size_v<Members>>{});
  } else if constexpr (!std::is_void_v<Number>) {
    fields.push_back(float_field<Number>(offset, FloatNumber<T> ? 1 : 2));
  } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    fields.push_back({offset, sizeof(T) / size_of(type_of<T>()), type_of<T>()});
  } else if constexpr (std::is_array_v<T> || StdArray<T>) {
    using Element = std::ranges::range_value_t<T>;
    for (std::uint64_t at = 0; at + sizeof(Element) <= sizeof(T); at += sizeof(Element))
      add_fields<Element>(fields, offset + at);
  } else if (!add_members_of_any<T, float, double, __half, __nv_bfloat16>(fields, offset)) {
    fields.push_back({offset, sizeof(T), Type::u8, Encoding::unknown});
  }
}

}  // namespace sluice::detail
