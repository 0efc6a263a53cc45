#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <numbers>
#include <type_traits>
#include <utility>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include "graph/transfer/packing/format.hpp"
#include "graph/transfer/packing/packing.hpp"

namespace sluice::detail::packing {
namespace {

/// How far ahead of its reading a worker prefetches. One core alone has too few reads in flight.
constexpr std::size_t prefetch_distance = 8192;

// The functions up to `pack_group` are inlined into one caller for each instruction set, and the
// compiler's vector types then become that set's instructions. `Store::row` writes 32 bytes.

/// The least of a block's words, and the bits that the offsets from it need.
template <class Word>
[[gnu::always_inline]] inline std::pair<Word, unsigned> range_of(const std::byte* block) {
  using Signed = std::make_signed_t<Word>;
  using Row [[gnu::vector_size(row_bytes)]] = Word;
  using SignedRow [[gnu::vector_size(row_bytes)]] = Signed;
  // Distances from the first word, which wrap around, are small for signed and unsigned values
  // alike. So nothing here needs to know the type.
  Word first = 0;
  std::memcpy(&first, block, sizeof first);
  SignedRow lows{};
  SignedRow highs{};
  const std::byte* ahead = block + prefetch_distance;
#pragma GCC unroll 16
  for (std::size_t at = 0; at < block_words * sizeof(Word); at += row_bytes) {
    if (at % 64 == 0) __builtin_prefetch(ahead + at, 0, 2);
    Row row;
    std::memcpy(&row, block + at, row_bytes);
    const auto distances = reinterpret_cast<SignedRow>(row - first);
    lows = distances < lows ? distances : lows;
    highs = distances > highs ? distances : highs;
  }
  Signed low = 0;
  Signed high = 0;
  for (std::size_t lane = 0; lane < row_bytes / sizeof(Word); ++lane) {
    low = std::min<Signed>(low, lows[lane]);
    high = std::max<Signed>(high, highs[lane]);
  }
  const auto range = static_cast<Word>(static_cast<Word>(high) - static_cast<Word>(low));
  return {static_cast<Word>(first + static_cast<Word>(low)),
          static_cast<unsigned>(std::bit_width(range))};
}

/// Writes `bits` rows.
template <class Word, class Store>
[[gnu::always_inline]] inline void pack_block(std::byte* rows, const std::byte* block, Word base,
                                              unsigned bits) {
  using Row [[gnu::vector_size(row_bytes)]] = Word;
  constexpr unsigned word_bits = 8 * sizeof(Word);
  Row filling{};
  unsigned used = 0;
#pragma GCC unroll 8
  for (std::size_t at = 0; at < block_words * sizeof(Word); at += row_bytes) {
    Row row;
    std::memcpy(&row, block + at, row_bytes);
    row -= base;
    filling |= row << used;
    used += bits;
    if (used < word_bits) continue;
    Store::row(std::exchange(rows, rows + row_bytes), &filling);
    used -= word_bits;
    filling = used == 0 ? Row{} : row >> (bits - used);
  }
}

template <class Word, class Store>
[[gnu::always_inline]] inline void pack_group(std::byte* room, std::span<const std::byte> from) {
  constexpr std::size_t block_bytes = block_words * sizeof(Word);
  static_assert(sizeof(Header<Word>) == header_bytes);
  Header<Word> header{};
  std::array<std::byte, block_bytes> last;
  std::size_t rows = 0;
  for (std::size_t block = 0; block < most_blocks; ++block) {
    if (const std::size_t at = block * block_bytes; at < from.size()) {
      const std::byte* words = &from[at];
      if (const std::size_t size = from.size() - at; size < block_bytes) {
        // Repeating its first word fills a short block without widening its range.
        const std::size_t period = std::min(size, sizeof(Word));
        for (std::size_t i = 0; i < block_bytes; ++i) last[i] = words[i < size ? i : i % period];
        words = last.data();
      }
      const auto [base, bits] = range_of<Word>(words);
      if (bits != 0)
        pack_block<Word, Store>(room + header_bytes + rows * row_bytes, words, base, bits);
      header.bases[block] = base;
      rows += bits;
    }
    header.row_ends[block] = static_cast<std::uint16_t>(rows);
  }
  for (std::size_t at = 0; at < header_bytes; at += row_bytes)
    Store::row(room + at, reinterpret_cast<const std::byte*>(&header) + at);
}

template <class Word, class Store>
[[gnu::always_inline]] inline void pack_groups(std::byte* room, std::span<const std::byte> bytes) {
  for (std::size_t at = 0; at < bytes.size(); at += group_bytes, room += group_room)
    pack_group<Word, Store>(room, bytes.subspan(at, std::min(group_bytes, bytes.size() - at)));
}

struct PlainStore {
  static void row(std::byte* to, const void* from) { std::memcpy(to, from, row_bytes); }
};

#if defined(__x86_64__)
struct StreamingStore {
  [[gnu::target("avx2")]] static void row(std::byte* to, const void* from) {
    _mm256_stream_si256(reinterpret_cast<__m256i*>(to),
                        _mm256_loadu_si256(static_cast<const __m256i*>(from)));
  }
};

template <class Word, class Store>
[[gnu::target("avx2,bmi2"), gnu::flatten]] void pack_by_avx2(std::byte* room,
                                                             std::span<const std::byte> bytes) {
  pack_groups<Word, Store>(room, bytes);
  // Streaming stores are not ordered with the store that tells the issuer of them.
  _mm_sfence();
}
#endif

bool has_wide_vectors() {
#if defined(__x86_64__)
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
#else
  return false;
#endif
}

}  // namespace

bool pays(std::span<const std::byte> bytes, std::uint32_t word) {
  // A sample costs a miss in the cache, which a shorter upload would notice.
  constexpr std::uint64_t least_bytes = 16_MiB;
  constexpr double most_share = 0.75;
  if (bytes.size() < least_bytes || !has_wide_vectors()) return false;
  const std::uint64_t samples = std::min<std::uint64_t>(bytes.size() / 1_MiB, 64);
  return with_word(word, [&]<class Word>(Word) {
    const std::uint64_t blocks = bytes.size() / (block_words * sizeof(Word));
    double share = 0;
    for (std::uint64_t i = 1; i <= samples; ++i) {
      // Steps of the golden ratio spread the samples evenly, and out of step with an image's rows.
      const double place = std::fmod(static_cast<double>(i) * std::numbers::phi, 1);
      const auto block = static_cast<std::uint64_t>(place * static_cast<double>(blocks));
      share +=
          range_of<Word>(&bytes[block * block_words * sizeof(Word)]).second / (8.0 * sizeof(Word));
    }
    return share <= most_share * static_cast<double>(samples);
  });
}

std::uint64_t room_for(std::uint64_t bytes) {
  return divide_up(bytes, group_bytes) * header_bytes + round_up(bytes, largest_block_bytes);
}

std::uint64_t bytes_in(std::uint64_t room) {
  const std::uint64_t rest = std::max(room % group_room, header_bytes) - header_bytes;
  return room / group_room * group_bytes + rest - rest % largest_block_bytes;
}

void pack(std::byte* room, std::span<const std::byte> bytes, std::uint32_t word,
          [[maybe_unused]] Method method) {
  with_word(word, [&]<class Word>(Word) {
#if defined(__x86_64__)
    if (method == Method::through_cache && has_wide_vectors())
      return pack_by_avx2<Word, PlainStore>(room, bytes);
    if (method == Method::streaming && has_wide_vectors())
      return pack_by_avx2<Word, StreamingStore>(room, bytes);
#endif
    pack_groups<Word, PlainStore>(room, bytes);
  });
}

std::vector<std::span<const std::byte>> written(const std::byte* room, std::uint64_t bytes) {
  std::vector<std::span<const std::byte>> groups(divide_up(bytes, group_bytes));
  for (auto& group : groups) {
    // The number of rows has the same place for words of any size.
    const std::size_t rows = reinterpret_cast<const Header<std::uint16_t>*>(room)->rows();
    group = {std::exchange(room, room + group_room), header_bytes + rows * row_bytes};
  }
  return groups;
}

std::uint64_t total_size(const std::vector<std::span<const std::byte>>& groups) {
  std::uint64_t total = 0;
  for (const auto group : groups) total += group.size();
  return total;
}

}  // namespace sluice::detail::packing
