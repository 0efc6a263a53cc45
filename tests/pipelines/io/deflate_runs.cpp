#include "io/deflate_runs.hpp"

#include <zlib.h>

#include <random>

#include "files.hpp"

namespace sluice::test {
namespace {

using Octets = std::vector<std::uint8_t>;

/// Deflates the bytes in two parts, and has zlib inflate those as one stream.
void check_round_trip(const Octets& bytes) {
  const std::size_t half = bytes.size() / 2;
  Octets packed = io::deflate_runs(std::span(bytes).first(half), false);
  std::ranges::copy(io::deflate_runs(std::span(bytes).subspan(half), true),
                    std::back_inserter(packed));
  Octets unpacked(bytes.size() + 1);
  z_stream zlib{};
  REQUIRE(inflateInit2(&zlib, -MAX_WBITS) == Z_OK);
  zlib.next_in = packed.data();
  zlib.avail_in = static_cast<uInt>(packed.size());
  zlib.next_out = unpacked.data();
  zlib.avail_out = static_cast<uInt>(unpacked.size());
  CHECK(inflate(&zlib, Z_FINISH) == Z_STREAM_END);
  CHECK(zlib.avail_in == 0);
  unpacked.resize(zlib.total_out);
  CHECK((unpacked == bytes));
  inflateEnd(&zlib);
}

}  // namespace

TEST_CASE("zlib inflates runs of every length, and random mixes of them") {
  for (std::size_t length = 0; length < 1100; ++length) check_round_trip(Octets(length, 7));
  std::mt19937 random(1);
  for (unsigned trial = 0; trial < 300; ++trial) {
    Octets bytes;
    while (bytes.size() < 20 * trial) {
      bytes.insert(bytes.end(), 1 + random() % (1U << trial % 10),
                   static_cast<std::uint8_t>(random() % (2 + trial)));
    }
    check_round_trip(bytes);
  }
}

TEST_CASE("no code is longer than deflate allows, however uneven the counts") {
  Octets bytes;
  for (std::uint8_t value = 1; value < 20; ++value) {
    for (unsigned i = 0; i < 1U << value; ++i) bytes.insert(bytes.end(), {value, 99});
  }
  check_round_trip(bytes);
  CHECK(io::deflate_runs(Octets(1'000'000), true).size() < 1200);
}

}  // namespace sluice::test
