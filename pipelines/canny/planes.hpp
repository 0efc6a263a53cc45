#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <sluice/device/buffer.hpp>

namespace sluice::pipelines {

/// Of a bit plane: pixel x of a row is bit x % 32 of its word x / 32. Bits past the row are 0.
using Word = std::uint32_t;
constexpr int word_bits = 32;

/// What the host keeps between Canny's two passes, and the global step on it.
class Planes {
 public:
  Planes(const Device& device, std::uint64_t rows, std::uint64_t words, Memory memory);

  /// The candidates that are not strong.
  std::span<Word> weak() const { return bits_.span().first(rows_ * words_); }
  /// What each chunk could tell to be an edge; after `join`, all edges.
  std::span<Word> edges() const { return bits_.span().last(rows_ * words_); }

  /// Notes that a chunk begins at `row`.
  void mark_seam(std::uint64_t row) { seams_.at(row) = 1; }

  /// Follows each edge that crosses a seam through the weak pixels beyond it, however far they
  /// lead. All of `parts` must be called, and may run at once.
  void join(std::uint64_t part, std::uint64_t parts) const;

 private:
  struct Bits {
    std::uint64_t row;
    std::uint64_t word;
    Word mask;
  };

  void spread(const Bits& from, std::uint64_t row, std::vector<Bits>& pending) const;

  std::uint64_t rows_;
  std::uint64_t words_;
  Buffer<Word> bits_;
  std::vector<std::uint8_t> seams_;
};

}  // namespace sluice::pipelines
