#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace sluice::io {

/// A small array in memory, in Fortran order: neighbours along the first axis are adjacent.
class FortranBlock {
 public:
  /// `shape` has an axis, and no length of 0. A value has 1, 2, 4 or 8 bytes. They start unset.
  FortranBlock(std::vector<std::uint64_t> shape, std::size_t value_bytes);

  /// Uses the same memory for a shape with no more values than it was made with.
  void reshape(std::vector<std::uint64_t> shape);

  std::span<std::byte> bytes() { return {values_.get(), count_ * value_bytes_}; }

  /// Fills `into` with the values from the `first` on, both counted and written in C order.
  void read_in_c_order(std::uint64_t first, std::span<std::byte> into) const;

 private:
  template <std::size_t Size>
  void transpose(std::uint64_t begin, std::uint64_t end, std::byte* into) const;

  std::vector<std::uint64_t> shape_;
  std::size_t value_bytes_;
  std::uint64_t count_ = 0;
  std::unique_ptr<std::byte[]> values_;
};

/// The number of values in an array of this shape.
std::uint64_t product_of(std::span<const std::uint64_t> lengths);

}  // namespace sluice::io
