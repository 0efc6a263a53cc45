#include "canny/planes.hpp"

#include <algorithm>
#include <atomic>

namespace sluice::pipelines {

Planes::Planes(const Device& device, std::uint64_t rows, std::uint64_t words, Memory memory)
    : rows_(rows),
      words_(words),
      bits_(device, 2 * rows * words, {.memory = memory, .name = "bit planes"}),
      seams_(rows) {}

/// Makes edges of the weak pixels in `row` that touch `from`. The thread that sets a pixel's bit
/// adds the pixel to its `pending`, so only one thread goes on from there.
void Planes::spread(const Bits& from, std::uint64_t row, std::vector<Bits>& pending) const {
  const auto claim = [&](std::uint64_t word, Word touched) {
    if (touched == 0 || word >= words_) return;
    const Word wanted = touched & weak()[row * words_ + word];
    const std::atomic_ref edge(edges()[row * words_ + word]);
    if ((wanted & ~edge.load(std::memory_order_relaxed)) == 0) return;
    const Word won = wanted & ~edge.fetch_or(wanted, std::memory_order_relaxed);
    if (won != 0) pending.push_back({row, word, won});
  };
  claim(from.word, from.mask << 1 | from.mask | from.mask >> 1);
  claim(from.word - 1, from.mask << (word_bits - 1));
  claim(from.word + 1, from.mask >> (word_bits - 1));
}

void Planes::join(std::uint64_t part, std::uint64_t parts) const {
  std::vector<Bits> pending;
  const auto cross = [&](std::uint64_t from, std::uint64_t to, std::uint64_t word) {
    const Word mask =
        std::atomic_ref(edges()[from * words_ + word]).load(std::memory_order_relaxed);
    spread({from, word, mask}, to, pending);
    while (!pending.empty()) {
      const Bits next = pending.back();
      pending.pop_back();
      const std::uint64_t end = std::min(next.row + 2, rows_);
      for (auto row = std::max<std::uint64_t>(next.row, 1) - 1; row < end; ++row)
        spread(next, row, pending);
    }
  };

  // Seams are dealt to the parts in turn, and not by ranges of rows, since the seams of the small
  // first and last chunks lie close together.
  std::uint64_t seam = 0;
  for (std::uint64_t row = 1; row < rows_; ++row) {
    if (seams_[row] == 0 || seam++ % parts != part) continue;
    for (std::uint64_t word = 0; word < words_; ++word) {
      cross(row - 1, row, word);
      cross(row, row - 1, word);
    }
  }
}

}  // namespace sluice::pipelines
