#pragma once

#include <cstdint>
#include <ranges>
#include <type_traits>
#include <vector>

namespace sluice {

/// A vector, span, array or `Buffer` of values that can be copied as bytes.
template <class R>
concept Contiguous = std::ranges::contiguous_range<R> && std::ranges::sized_range<R> &&
                     std::is_trivially_copyable_v<std::ranges::range_value_t<R>>;

/// A `Contiguous` range that outlives the call: anything but a temporary that owns its values.
template <class R>
concept Borrowed = Contiguous<R> && std::ranges::borrowed_range<R>;

/// The size of a range in bytes.
template <Contiguous R>
std::uint64_t bytes_of(const R& range) {
  return std::ranges::size(range) * sizeof(std::ranges::range_value_t<R>);
}

/// A range of bytes that a kernel or task reads or writes. Writing includes reading.
struct Access {
  const void* data = nullptr;
  std::uint64_t bytes = 0;
  bool writes = false;
};

using Accesses = std::vector<Access>;

/// `reads` and `writes` only name the range, which must last as long as the work that touches it.
template <Borrowed R>
Access reads(R&& range) {
  return {std::ranges::data(range), bytes_of(range), false};
}

template <Borrowed R>
Access writes(R&& range) {
  return {std::ranges::data(range), bytes_of(range), true};
}

}  // namespace sluice
