// The packed format by itself, with every method and every width of offset.

#include <algorithm>
#include <cstring>
#include <random>

#include <sluice/device/buffer.hpp>
#include <sluice/device/stream.hpp>

#include "graph/transfer/packing/packing.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"

namespace sluice::test {
namespace {

namespace packing = detail::packing;
using Bytes = std::vector<std::byte>;

constexpr std::byte unwritten{0xA5};

/// Packs the bytes, widens them `shift` bytes into a buffer, and returns how many were sent.
std::uint64_t round_trip(const Device& device, const Bytes& bytes, std::uint32_t word,
                         packing::Method method, std::size_t shift = 0) {
  const Buffer<std::byte> room(device, packing::room_for(bytes.size()), {Memory::pinned});
  const Buffer<std::byte> to(device, shift + bytes.size() + 8, {Memory::pinned});
  std::ranges::fill(to, unwritten);
  packing::pack(room.data(), bytes, word, method);
  const Stream stream(device);
  stream.launch(packing::widen_kernel(to.span(shift, bytes.size()), room.data(), word));
  stream.synchronize();

  Bytes expected(to.size(), unwritten);
  std::ranges::copy(bytes, &expected[shift]);
  CHECK(std::ranges::equal(to, expected));
  std::uint64_t sent = 0;
  for (const auto part : packing::written(room.data(), bytes.size())) sent += part.size();
  return sent;
}

/// Words that lie within `bits` bits above a random base, wrapping around. Each block of 256 has
/// both ends of that range.
template <class Word>
Bytes words_within(unsigned bits, std::size_t count, std::mt19937_64& random) {
  const auto mask = static_cast<Word>(bits == 0 ? 0 : ~std::uint64_t{0} >> (64 - bits));
  const auto base = static_cast<Word>(random());
  Bytes bytes(count * sizeof(Word));
  for (std::size_t i = 0; i < count; ++i) {
    const auto offset = static_cast<Word>(i % 256 == 7 ? 0 : i % 256 == 9 ? mask : random() & mask);
    const auto word = static_cast<Word>(base + offset);
    std::memcpy(&bytes[i * sizeof word], &word, sizeof word);
  }
  return bytes;
}

}  // namespace

TEST_CASE_TEMPLATE("offsets of each width come back, and take just their bits", Word, std::uint16_t,
                   std::uint32_t, std::uint64_t) {
  const Device device = Device::open({.backend = backend()}).front();
  std::mt19937_64 random(sizeof(Word));
  constexpr std::size_t count = 34_KiB / sizeof(Word);
  for (unsigned bits = 0; bits <= 8 * sizeof(Word); ++bits) {
    using enum packing::Method;
    for (const auto method : {through_cache, streaming, portable}) {
      INFO(bits, " bits by method ", method);
      const Bytes bytes = words_within<Word>(bits, count, random);
      CHECK(round_trip(device, bytes, sizeof(Word), method) == 2 * 256 + count * bits / 8);
    }
  }
}

TEST_CASE("any number of bytes comes back at any address, and nothing beside them is written") {
  const Device device = Device::open({.backend = backend()}).front();
  std::mt19937_64 random(1);
  for (const std::uint32_t word : {2U, 4U, 8U}) {
    for (const std::size_t size : {1U, 3U, 7U, 9U, 511U, 513U, 2049U, 32767U, 32769U, 70001U}) {
      for (const unsigned bits : {0U, 5U, 16U}) {
        INFO(size, " bytes in words of ", word, ", ", bits, " bits");
        Bytes bytes = words_within<std::uint16_t>(bits, size, random);
        bytes.resize(size);
        round_trip(device, bytes, word, packing::Method::through_cache, random() % 9);
      }
    }
  }
}

TEST_CASE("the bytes that fit a room have room in it, and no more blocks do") {
  for (std::uint64_t room = 0; room < 100_KiB; room += 64) {
    CHECK(packing::room_for(packing::bytes_in(room)) <= room);
    CHECK(packing::room_for(packing::bytes_in(room) + 1) > room);
  }
}

}  // namespace sluice::test
