#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <numbers>
#include <type_traits>
#include <utility>

#include "graph/transfer/host_copy.hpp"
#include "graph/transfer/packing/format.hpp"
#include "graph/transfer/packing/packing.hpp"

int sluice_knob[16] = {16384, 1};

namespace sluice::detail::packing {
namespace {

/// A group as it is put together, in the core's own cache.
struct alignas(64) Scratch {
  std::array<std::byte, group_room + 64> bytes;
};

// The functions up to `pack_group` are inlined into one caller for each instruction set, and the
// compiler's vector types then become that set's instructions.

/// Sets the block's base, writes its rows and returns their number.
template <class Word>
[[gnu::always_inline]] inline unsigned pack_block(std::byte* rows, Word& base,
                                                  const std::byte* block) {
  using Signed = std::make_signed_t<Word>;
  using Row [[gnu::vector_size(row_bytes)]] = Word;
  using SignedRow [[gnu::vector_size(row_bytes)]] = Signed;
  constexpr unsigned word_bits = 8 * sizeof(Word);
  constexpr std::size_t block_bytes = block_words * sizeof(Word);

  // Distances from the first word, which wrap around, are small for signed and unsigned values
  // alike. So nothing here needs to know the type.
  Word first = 0;
  std::memcpy(&first, block, sizeof first);
  SignedRow lows{};
  SignedRow highs{};
  Row row;
  const std::byte* ahead = block + sluice_knob[0];
  const int mode = sluice_knob[1];
  const auto address = reinterpret_cast<std::uintptr_t>(ahead);
#pragma GCC unroll 8
  for (std::size_t at = 0; at < block_bytes; at += row_bytes) {
    if (at % 64 == 0) {
      if (mode == 0) {
        __builtin_prefetch(ahead + at, 0, 2);
      } else if (mode == 1) {
        const std::uintptr_t a = address + at, pair = a % 16384 / 128;
        __builtin_prefetch(reinterpret_cast<const void*>(a - a % 16384 + pair % 4 * 4096 +
                                                         pair / 4 * 128 + a % 128),
                           0, 2);
      } else if (mode == 2) {
        const std::uintptr_t a = address + at, pair = a % 32768 / 128;
        __builtin_prefetch(reinterpret_cast<const void*>(a - a % 32768 + pair % 8 * 4096 +
                                                         pair / 8 * 128 + a % 128),
                           0, 2);
      }
    }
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
  const auto bits = static_cast<unsigned>(std::bit_width(range));
  if (bits == word_bits) {
    base = 0;
    std::memcpy(rows, block, block_bytes);
    return bits;
  }
  const auto lowest = base = static_cast<Word>(first + static_cast<Word>(low));
  if (bits == 0) return 0;

  Row filling{};
  unsigned used = 0;
#pragma GCC unroll 4
  for (std::size_t at = 0; at < block_bytes; at += row_bytes) {
    std::memcpy(&row, block + at, row_bytes);
    row -= lowest;
    filling |= row << used;
    used += bits;
    if (used < word_bits) continue;
    std::memcpy(rows, &filling, row_bytes);
    rows += row_bytes;
    used -= word_bits;
    filling = row >> (bits - used);
  }
  return bits;
}

template <class Word>
[[gnu::always_inline]] inline std::size_t pack_group(Scratch& to, std::span<const std::byte> from) {
  constexpr std::size_t block_bytes = block_words * sizeof(Word);
  static_assert(sizeof(Header<Word>) == header_bytes);
  Header<Word> header{};
  std::array<std::byte, block_bytes> last;
  std::size_t rows = 0;
  for (std::size_t block = 0; block < most_blocks; ++block) {
    if (const std::size_t at = block * block_bytes; at < from.size()) {
      const std::byte* words = &from[at];
      if (const std::size_t size = from.size() - at; size < block_bytes) {
        // Repeating its own words fills a short block without widening its range.
        const std::size_t period = std::min(size, sizeof(Word));
        for (std::size_t i = 0; i < block_bytes; ++i) last[i] = words[i < size ? i : i % period];
        words = last.data();
      }
      rows += pack_block(&to.bytes[header_bytes + rows * row_bytes], header.bases[block], words);
    }
    header.row_ends[block] = static_cast<std::uint16_t>(rows);
  }
  std::memcpy(to.bytes.data(), &header, header_bytes);
  return header_bytes + rows * row_bytes;
}

/// Packs at most one group, and returns the bytes that it takes.
using PackGroup = std::size_t (*)(Scratch& to, std::span<const std::byte> from);

template <class Word>
std::size_t pack_portably(Scratch& to, std::span<const std::byte> from) {
  return pack_group<Word>(to, from);
}

#if defined(__x86_64__)
template <class Word>
[[gnu::target("avx2,bmi2")]] std::size_t pack_by_avx2(Scratch& to,
                                                      std::span<const std::byte> from) {
  return pack_group<Word>(to, from);
}
#endif

bool has_wide_vectors() {
#if defined(__x86_64__)
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
#else
  return false;
#endif
}

PackGroup packer(std::uint32_t word, [[maybe_unused]] Instructions instructions) {
  return with_word(word, [&]<class Word>(Word) -> PackGroup {
#if defined(__x86_64__)
    if (instructions == Instructions::best && has_wide_vectors()) return pack_by_avx2<Word>;
#endif
    return pack_portably<Word>;
  });
}

}  // namespace

bool pays(std::span<const std::byte> bytes, std::uint32_t word) {
  // A sample costs a miss in the cache, which a shorter upload would notice.
  constexpr std::uint64_t least_bytes = 16_MiB;
  constexpr double most_share = 0.75;
  if (bytes.size() < least_bytes || !has_wide_vectors()) return false;
  const std::uint64_t samples = std::min<std::uint64_t>(bytes.size() / 1_MiB, 64);
  const std::uint64_t blocks = bytes.size() / largest_block_bytes;
  const PackGroup pack_sample = packer(word, Instructions::best);
  Scratch scratch;
  std::uint64_t packed = 0;
  for (std::uint64_t i = 1; i <= samples; ++i) {
    // Steps of the golden ratio spread the samples evenly, and out of step with an image's rows.
    const double place = std::fmod(static_cast<double>(i) * std::numbers::phi, 1);
    const auto block = static_cast<std::uint64_t>(place * static_cast<double>(blocks));
    packed +=
        pack_sample(scratch, bytes.subspan(block * largest_block_bytes, largest_block_bytes)) -
        header_bytes;
  }
  return static_cast<double>(packed) <=
         most_share * static_cast<double>(samples * largest_block_bytes);
}

std::uint64_t room_for(std::uint64_t bytes) {
  return divide_up(bytes, group_bytes) * header_bytes + round_up(bytes, largest_block_bytes);
}

std::uint64_t bytes_in(std::uint64_t room) {
  const std::uint64_t rest = std::max(room % group_room, header_bytes) - header_bytes;
  return room / group_room * group_bytes + rest - rest % largest_block_bytes;
}

void pack(std::byte* room, std::span<const std::byte> bytes, std::uint32_t word,
          Instructions instructions) {
  const PackGroup pack_one = packer(word, instructions);
  Scratch scratch;
  for (std::size_t at = 0; at < bytes.size(); at += group_bytes, room += group_room) {
    const std::size_t size =
        pack_one(scratch, bytes.subspan(at, std::min(group_bytes, bytes.size() - at)));
    if (sluice_knob[2] == 1)
      std::memcpy(room, scratch.bytes.data(), size);
    else if (sluice_knob[2] == 0)
      stream_copy(room, scratch.bytes.data(), round_up(size, 64));
  }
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

}  // namespace sluice::detail::packing
