// The format is RFC 1951's. The bytes become tokens, the tokens are counted, and one block with a
// Huffman code made for those counts holds them all.

#include "io/deflate_runs.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <memory>
#include <queue>
#include <utility>

namespace sluice::io {
namespace {

static_assert(std::endian::native == std::endian::little, "words are loaded and stored as bytes");

/// Below 256 a token is that byte. From there on it repeats the byte before, 3 times for 256.
using Token = std::uint16_t;
constexpr unsigned shortest_match = 3;
constexpr unsigned longest_match = 258;
constexpr unsigned token_kinds = 512;

/// The Huffman code's alphabet: the bytes, the end of the block, and ranges of lengths.
constexpr unsigned end_of_block = 256;
constexpr unsigned symbol_kinds = 286;
constexpr unsigned longest_code = 15;

struct Bits {
  std::uint32_t value = 0;
  std::uint32_t count = 0;
};

/// A token's symbol, and the bits that say which of the symbol's lengths it has.
std::pair<unsigned, Bits> symbol_of(unsigned token) {
  if (token < 256) return {token, {}};
  const unsigned length = token - 256;
  if (length == longest_match - shortest_match) return {symbol_kinds - 1, {}};
  const unsigned extra = length < 8 ? 0 : static_cast<unsigned>(std::bit_width(length)) - 3;
  return {end_of_block + 1 + 4 * extra + (length >> extra), {length & ((1U << extra) - 1), extra}};
}

/// Where the run of the byte at `from` ends.
const std::uint8_t* end_of_run(const std::uint8_t* from, const std::uint8_t* end) {
  const std::uint8_t value = *from++;
  for (std::uint64_t word = 0; end - from >= 8; from += 8) {
    std::memcpy(&word, from, 8);
    word ^= value * 0x0101010101010101ULL;
    if (word != 0) return from + std::countr_zero(word) / 8;
  }
  while (from != end && *from == value) ++from;
  return from;
}

/// Returns the end of the tokens, of which there are at most as many as bytes.
Token* tokenise(std::span<const std::uint8_t> bytes, Token* to) {
  const std::uint8_t* const end = bytes.data() + bytes.size();
  for (const std::uint8_t* at = bytes.data(); at != end;) {
    *to++ = *at;
    if (end - at < 4 || std::memcmp(at, at + 1, shortest_match) != 0) {
      ++at;
      continue;
    }
    const std::uint8_t* const run_end = end_of_run(at++, end);
    while (run_end - at >= shortest_match) {
      const auto length = std::min<std::ptrdiff_t>(run_end - at, longest_match);
      *to++ = static_cast<Token>(256 + length - shortest_match);
      at += length;
    }
  }
  return to;
}

using Counts = std::array<std::uint64_t, symbol_kinds>;
using CodeLengths = std::array<unsigned, symbol_kinds>;

/// Huffman's method, for at least two symbols that occur. Where a code comes out too long, the
/// counts are evened out and it is tried again.
CodeLengths code_lengths(Counts counts) {
  for (;;) {
    using Tree = std::pair<std::uint64_t, unsigned>;
    std::priority_queue<Tree, std::vector<Tree>, std::greater<>> trees;
    for (unsigned symbol = 0; symbol < symbol_kinds; ++symbol) {
      if (counts[symbol] != 0) trees.emplace(counts[symbol], symbol);
    }
    // Nodes are numbered after the symbols, so a parent of 0 is none.
    std::array<unsigned, 2 * symbol_kinds> parents{};
    for (unsigned node = symbol_kinds; trees.size() > 1; ++node) {
      std::uint64_t weight = 0;
      for (int child = 0; child < 2; ++child, trees.pop()) {
        weight += trees.top().first;
        parents[trees.top().second] = node;
      }
      trees.emplace(weight, node);
    }
    CodeLengths lengths{};
    for (unsigned symbol = 0; symbol < symbol_kinds; ++symbol) {
      for (unsigned node = parents[symbol]; node != 0; node = parents[node]) ++lengths[symbol];
    }
    if (std::ranges::max(lengths) <= longest_code) return lengths;
    for (std::uint64_t& count : counts) count = (count + 1) / 2;
  }
}

/// A Huffman code goes into the stream highest bit first, unlike any other number.
Bits reversed(unsigned code, unsigned length) {
  Bits bits{0, length};
  for (unsigned i = 0; i < length; ++i) bits.value = bits.value << 1 | (code >> i & 1);
  return bits;
}

/// The codes count upwards, by length and then by symbol, so the lengths alone describe them.
std::array<Bits, symbol_kinds> codes_of(const CodeLengths& lengths) {
  std::array<Bits, symbol_kinds> codes{};
  for (unsigned length = 1, next = 0; length <= longest_code; ++length, next *= 2) {
    for (unsigned symbol = 0; symbol < symbol_kinds; ++symbol) {
      if (lengths[symbol] == length) codes[symbol] = reversed(next++, length);
    }
  }
  return codes;
}

/// It stores whole words, and so needs 8 bytes of room beyond what it writes.
struct BitWriter {
  void put(Bits bits) {
    word |= std::uint64_t{bits.value} << count;
    count += bits.count;
    std::memcpy(to, &word, 8);
    to += count / 8;
    word >>= count & ~7U;
    count %= 8;
  }

  std::uint8_t* to;
  std::uint64_t word = 0;
  unsigned count = 0;
};

/// The lengths are themselves written in a code. Here that is plainly 4 bits for each.
void put_header(BitWriter& out, const CodeLengths& lengths) {
  out.put({0b100, 3});  // not the last block; it has a code of its own
  out.put({symbol_kinds - 257, 5});
  out.put({2 - 1, 5});   // distances
  out.put({19 - 4, 4});  // symbols of the code for lengths: 3 that are not used, and 0 to 15
  for (unsigned i = 0; i < 19; ++i) out.put({i < 3 ? 0U : 4U, 3});
  for (const unsigned length : lengths) out.put(reversed(length, 4));
  for (int distance = 0; distance < 2; ++distance) out.put(reversed(1, 4));
}

}  // namespace

std::vector<std::uint8_t> deflate_runs(std::span<const std::uint8_t> bytes, bool ends_stream) {
  const auto room = std::make_unique_for_overwrite<Token[]>(bytes.size());
  const std::span tokens(room.get(), tokenise(bytes, room.get()));
  std::array<std::uint64_t, token_kinds> uses{};
  for (const Token token : tokens) ++uses[token];
  Counts counts{};
  counts[0] = counts[end_of_block] = 1;
  for (unsigned token = 0; token < token_kinds; ++token)
    counts[symbol_of(token).first] += uses[token];

  const CodeLengths lengths = code_lengths(counts);
  const auto codes = codes_of(lengths);
  std::array<Bits, token_kinds> coded{};
  std::uint64_t all_bits = 0;
  for (unsigned token = 0; token < token_kinds; ++token) {
    const auto [symbol, extra] = symbol_of(token);
    const Bits code = codes[symbol];
    // A match ends with its distance, whose code is one bit of 0.
    coded[token] = {code.value | extra.value << code.count,
                    code.count + extra.count + (token < 256 ? 0 : 1)};
    all_bits += uses[token] * coded[token].count;
  }

  constexpr std::uint64_t room_for_the_rest = 200;
  std::vector<std::uint8_t> deflated(all_bits / 8 + room_for_the_rest);
  BitWriter out{deflated.data()};
  put_header(out, lengths);
  for (const Token token : tokens) out.put(coded[token]);
  out.put(codes[end_of_block]);
  // An empty block that is stored as it is begins its length, and that inverted, on a whole byte.
  out.put({ends_stream ? 1U : 0U, 3});
  out.put({0, (8 - out.count) % 8});
  out.put({0xffff0000, 32});
  deflated.resize(static_cast<std::size_t>(out.to - deflated.data()));
  return deflated;
}

}  // namespace sluice::io
