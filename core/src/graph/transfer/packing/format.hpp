#pragma once

// Packed bytes. The bytes are read as words of 2, 4 or 8 bytes. Each *block* of 256 words is stored
// as a base, and an offset from it for each word, of as many bits as the largest offset needs. A
// constant block needs none, and one that does not shrink keeps its size.
//
// The offsets lie in *rows* of 32 bytes, which the host fills with one vector instruction each:
// word i of a block goes to lane i of a row, modulo the number of lanes, above the bits of that
// lane's earlier words. So a block has as many rows as an offset has bits.
//
// The blocks of 32 KiB form a *group*: a header, and then their rows end to end. Each group has a
// fixed place with room for the worst case, so workers pack groups in any order and the device
// finds them with no index. Only the bytes in use are written, and only those cross the link.

#include <cstddef>
#include <cstdint>

#include <sluice/device/kernel.hpp>

namespace sluice::detail::packing {

constexpr std::size_t block_words = 256;
constexpr std::size_t row_bytes = 32;
constexpr std::size_t group_bytes = 32768;
constexpr std::size_t header_bytes = 256;
constexpr std::size_t group_room = header_bytes + group_bytes;
/// That of the widest words. Room is counted in these, so that any block fits whole.
constexpr std::size_t largest_block_bytes = block_words * sizeof(std::uint64_t);

/// For the narrowest words. Wider ones leave the rest empty.
constexpr std::size_t most_blocks = group_bytes / (block_words * sizeof(std::uint16_t));

template <class Word>
struct Header {
  /// For each block, the rows of the group up to its end.
  std::uint16_t row_ends[most_blocks];
  Word bases[group_bytes / (block_words * sizeof(Word))];

  SLUICE_FN std::size_t rows() const { return row_ends[most_blocks - 1]; }
};

/// Word `index` of a group's `block`.
template <class Word>
SLUICE_FN Word word_at(const Header<Word>& header, const Word* rows, unsigned block,
                       unsigned index) {
  constexpr unsigned lanes = row_bytes / sizeof(Word);
  constexpr unsigned word_bits = 8 * sizeof(Word);
  const unsigned first_row = block == 0 ? 0 : header.row_ends[block - 1];
  const unsigned bits = header.row_ends[block] - first_row;
  if (bits == 0) return header.bases[block];
  const unsigned bit = index / lanes * bits;
  const unsigned shift = bit % word_bits;
  const Word* const at = rows + std::size_t{first_row + bit / word_bits} * lanes + index % lanes;
  auto offset = static_cast<Word>(at[0] >> shift);
  if (shift + bits > word_bits) offset |= static_cast<Word>(at[lanes] << (word_bits - shift));
  const auto mask = static_cast<Word>(static_cast<Word>(~Word{0}) >> (word_bits - bits));
  return static_cast<Word>(header.bases[block] + (offset & mask));
}

/// Calls `f` with an unsigned zero of that size.
template <class F>
decltype(auto) with_word(std::uint32_t bytes, F f) {
  return bytes == 2 ? f(std::uint16_t{}) : bytes == 4 ? f(std::uint32_t{}) : f(std::uint64_t{});
}

}  // namespace sluice::detail::packing
