#include "io/fortran/block.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <numeric>
#include <utility>

namespace sluice::io {
namespace {

/// Goes through a Fortran-order array in C order, as an odometer does, with no division.
class WalkInCOrder {
 public:
  /// Starts at the `first` value, counted in C order.
  WalkInCOrder(const std::vector<std::uint64_t>& shape, std::uint64_t first) {
    std::uint64_t stride = product_of(shape);
    for (std::size_t axis = shape.size(); axis-- > 0; first /= shape[axis]) {
      stride /= shape[axis];
      wheels_.push_back({shape[axis], stride, first % shape[axis]});
      place_ += wheels_.back().index * stride;
    }
  }

  /// The place of the present value in Fortran order; and moves on.
  std::uint64_t next() {
    const std::uint64_t present = place_;
    for (Wheel& wheel : wheels_) {
      place_ += wheel.stride;
      if (++wheel.index < wheel.length) break;
      place_ -= wheel.length * wheel.stride;
      wheel.index = 0;
    }
    return present;
  }

 private:
  struct Wheel {
    std::uint64_t length;
    std::uint64_t stride;
    std::uint64_t index;
  };

  /// One for each axis, from the last to the first.
  std::vector<Wheel> wheels_;
  std::uint64_t place_ = 0;
};

}  // namespace

std::uint64_t product_of(std::span<const std::uint64_t> lengths) {
  return std::accumulate(lengths.begin(), lengths.end(), std::uint64_t{1}, std::multiplies{});
}

FortranBlock::FortranBlock(std::vector<std::uint64_t> shape, std::size_t value_bytes)
    : value_bytes_(value_bytes),
      values_(std::make_unique_for_overwrite<std::byte[]>(product_of(shape) * value_bytes)) {
  reshape(std::move(shape));
}

void FortranBlock::reshape(std::vector<std::uint64_t> shape) {
  shape_ = std::move(shape);
  count_ = product_of(shape_);
  // An axis of 1 changes neither order.
  std::erase(shape_, 1);
  if (shape_.empty()) shape_.push_back(1);
}

/// Writes the values [begin, end), counted in C order. An *item* is the values with one index on
/// the first axis, and each value of an item lies just after that of the item before. So this finds
/// the places of a short strip of the first item, and then takes that strip from item after item,
/// while the cache still holds them.
template <std::size_t Size>
void FortranBlock::transpose(std::uint64_t begin, std::uint64_t end, std::byte* into) const {
  constexpr std::uint64_t strip = 64;
  const std::byte* const values = values_.get();
  const std::uint64_t width = count_ / shape_[0];
  const std::uint64_t first = begin / width;
  const std::uint64_t last = (end - 1) / width;
  const std::uint64_t start = first == last ? begin % width : 0;
  const std::uint64_t stop = first == last ? end - first * width : width;
  WalkInCOrder walk(shape_, start);
  std::array<std::uint64_t, strip> places{};
  for (std::uint64_t left = start; left < stop; left += strip) {
    const std::uint64_t count = std::min(strip, stop - left);
    for (std::uint64_t i = 0; i < count; ++i) places[i] = walk.next();
    for (std::uint64_t item = first; item <= last; ++item) {
      const std::uint64_t origin = item * width + left;
      const std::uint64_t to = std::min(end, origin + count);
      for (std::uint64_t i = std::max(begin, origin); i < to; ++i)
        std::memcpy(into + (i - begin) * Size, values + (places[i - origin] + item) * Size, Size);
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
