#pragma once

// What a stage's callable is handed for a channel. Views are plain values that a kernel can take
// as arguments; in a device stage they point to device memory. A resident is a `std::span`.

#include <algorithm>
#include <cstdint>
#include <span>
#include <type_traits>

#include <sluice/device/kernel.hpp>

namespace sluice {

/// A chunk of a dense channel: `items()` rows of `width()` values, end to end. A halo lies before
/// and after them, at negative indices and past the end.
template <class T>
class Rows {
 public:
  Rows() = default;
  SLUICE_FN Rows(T* data, std::uint64_t items, std::uint64_t width, std::uint64_t first)
      : data_(data), items_(items), width_(width), first_(first) {}

  /// The first item to compute.
  SLUICE_FN T* data() const { return data_; }
  SLUICE_FN std::uint64_t items() const { return items_; }
  SLUICE_FN std::uint64_t width() const { return width_; }
  /// Values, without the halo.
  SLUICE_FN std::uint64_t size() const { return items_ * width_; }
  /// The place of the first item in the whole job.
  SLUICE_FN std::uint64_t first() const { return first_; }
  SLUICE_FN T* begin() const { return data_; }
  SLUICE_FN T* end() const { return data_ + size(); }

  template <std::integral Index>
  SLUICE_FN T& operator[](Index value) const {
    return data_[static_cast<std::int64_t>(value)];
  }
  template <std::integral Item, std::integral Column>
  SLUICE_FN T& operator()(Item item, Column column) const {
    return data_[static_cast<std::int64_t>(item) * static_cast<std::int64_t>(width_) +
                 static_cast<std::int64_t>(column)];
  }

 private:
  T* data_ = nullptr;
  std::uint64_t items_ = 0;
  std::uint64_t width_ = 0;
  std::uint64_t first_ = 0;
};

namespace detail {
[[noreturn]] void throw_record_too_long(std::uint64_t values, std::uint64_t capacity);
}

/// A chunk of a ragged channel: the values of `items()` records, end to end.
///
/// The stage or source that writes the channel sets `*total()`, even where the total is more than
/// `capacity()`, and writes no value past the capacity. It need fill the other offsets only if a
/// reader will ask for single records.
template <class T>
class Records {
 public:
  using Offset = std::conditional_t<std::is_const_v<T>, const std::uint64_t, std::uint64_t>;

  Records() = default;
  SLUICE_FN Records(T* data, Offset* offsets, std::uint64_t items, std::uint64_t capacity)
      : data_(data), offsets_(offsets), items_(items), capacity_(capacity) {}

  SLUICE_FN T* data() const { return data_; }
  SLUICE_FN std::uint64_t items() const { return items_; }
  /// The values there is room for.
  SLUICE_FN std::uint64_t capacity() const { return capacity_; }
  /// `items() + 1` of them: record i starts at `data()[offsets()[i] - offsets()[0]]`. A writer
  /// finds the first and the last set to 0.
  SLUICE_FN Offset* offsets() const { return offsets_; }
  SLUICE_FN Offset* total() const { return offsets_ + items_; }

  // The rest read the offsets, so in a device stage only a kernel may call them.

  SLUICE_FN std::uint64_t size() const { return position(items_); }
  SLUICE_FN T* begin() const { return data_; }
  SLUICE_FN T* end() const { return data_ + size(); }
  SLUICE_FN std::span<T> operator[](std::uint64_t item) const {
    return {data_ + position(item), position(item + 1) - position(item)};
  }

  /// For a source, which sets its records in order. False means that the chunk is full: keep the
  /// record for the next. Throws `InputError` if it is too long for any chunk.
  bool set(std::uint64_t item, std::span<const T> record) const {
    if (record.size() > capacity_) detail::throw_record_too_long(record.size(), capacity_);
    if (record.size() > capacity_ - offsets_[item]) return false;
    std::copy(record.begin(), record.end(), data_ + offsets_[item]);
    offsets_[item + 1] = offsets_[item] + record.size();
    return true;
  }

 private:
  /// Where a record starts. It is clamped to the capacity, since later stages run before the host
  /// learns of an overflow.
  SLUICE_FN std::uint64_t position(std::uint64_t item) const {
    return std::min(offsets_[item] - offsets_[0], capacity_);
  }

  T* data_ = nullptr;
  Offset* offsets_ = nullptr;
  std::uint64_t items_ = 0;
  std::uint64_t capacity_ = 0;
};

/// The value that one call of a `for_each` functor is for. `item` counts from the chunk's start.
struct Position {
  std::int64_t item = 0;
  std::int64_t column = 0;
};

/// What the functor of a stage that iterates takes in place of `Position`, to be told its step.
struct StepPosition : Position {
  /// From 0.
  std::uint64_t step = 0;
};

/// Adds to a value that other calls of a `for_each` functor add to as well. Returns the old value.
template <class T>
SLUICE_FN T atomic_add(T& target, std::type_identity_t<T> amount) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_integral_v<T> && sizeof(T) == 8) {
    using Wide = unsigned long long;
    return static_cast<T>(atomicAdd(reinterpret_cast<Wide*>(&target), static_cast<Wide>(amount)));
  } else {
    return atomicAdd(&target, amount);
  }
#else
  // The cpu backend makes the calls one at a time.
  const T old = target;
  target += amount;
  return old;
#endif
}

}  // namespace sluice
