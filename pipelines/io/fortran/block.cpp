#include "io/fortran/block.hpp"

#include <algorithm>
#include <cstring>
#include <functional>
#include <numeric>
#include <utility>

namespace sluice::io {

std::uint64_t product_of(std::span<const std::uint64_t> lengths) {
  return std::accumulate(lengths.begin(), lengths.end(), std::uint64_t{1}, std::multiplies{});
}

FortranBlock::FortranBlock(std::vector<std::uint64_t> shape, std::size_t value_bytes)
    : shape_(std::move(shape)),
      value_bytes_(value_bytes),
      count_(product_of(shape_)),
      values_(std::make_unique_for_overwrite<std::byte[]>(count_ * value_bytes)) {
  // A last axis of 1 changes neither order, but would make each value a line of its own.
  while (shape_.size() > 1 && shape_.back() == 1) shape_.pop_back();
}

/// A line is a run along the last axis. This is where the `line`th in C order begins.
std::uint64_t FortranBlock::line_start(std::uint64_t line) const {
  std::uint64_t at = 0;
  for (std::size_t axis = shape_.size() - 1; axis-- > 1; line /= shape_[axis]) {
    at = at * shape_[axis] + line % shape_[axis];
  }
  return at * shape_[0] + line;
}

template <std::size_t Size>
void FortranBlock::transpose(std::uint64_t begin, std::uint64_t end, std::byte* into) const {
  constexpr std::uint64_t strip = 64;  // so that neighbouring lines find their values in the cache
  const std::uint64_t length = shape_.back();
  const std::uint64_t stride = count_ / length;
  const std::uint64_t first = begin / length;
  const std::uint64_t last = (end - 1) / length;
  const std::uint64_t stop = first == last ? end - first * length : length;
  for (std::uint64_t left = first == last ? begin % length : 0; left < stop; left += strip) {
    for (std::uint64_t line = first; line <= last; ++line) {
      const std::byte* const in = &values_[line_start(line) * Size];
      const std::uint64_t origin = line * length;
      const std::uint64_t to = std::min(end, origin + std::min(left + strip, length));
      for (std::uint64_t i = std::max(begin, origin + left); i < to; ++i) {
        std::memcpy(into + (i - begin) * Size, in + (i - origin) * stride * Size, Size);
      }
    }
  }
}

void FortranBlock::read_in_c_order(std::uint64_t first, std::span<std::byte> into) const {
  const std::uint64_t end = first + into.size() / value_bytes_;
  if (value_bytes_ == 1) transpose<1>(first, end, into.data());
  if (value_bytes_ == 2) transpose<2>(first, end, into.data());
  if (value_bytes_ == 4) transpose<4>(first, end, into.data());
  if (value_bytes_ == 8) transpose<8>(first, end, into.data());
}

}  // namespace sluice::io
