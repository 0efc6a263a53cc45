#include <algorithm>
#include <numeric>
#include <vector>

#include "graph/transfer/host_copy.hpp"
#include "graph/transfer/ring.hpp"
#include "support/checks.hpp"

using namespace sluice;
using namespace sluice::detail;

TEST_CASE("a streaming copy moves exactly its bytes at any alignment") {
  std::vector<unsigned char> from(200'000);
  for (std::size_t i = 0; i < from.size(); ++i) from[i] = static_cast<unsigned char>(1 + i % 251);
  for (const std::size_t bytes : {0UL, 1UL, 63UL, 4096UL, 32'768UL, 32'831UL, 150'001UL}) {
    for (const std::size_t offset : {0UL, 1UL, 16UL, 63UL}) {
      std::vector<unsigned char> to(from.size());
      auto expected = to;
      std::copy_n(&from[7], bytes, &expected[offset]);
      stream_copy(reinterpret_cast<std::byte*>(&to[offset]),
                  reinterpret_cast<const std::byte*>(&from[7]), bytes);
      CHECK(to == expected);
    }
  }
}

TEST_CASE("rings keep to their budget, and exist only where something is staged") {
  CHECK(size_rings(0, 0, 1_GiB).bytes() == 0);
  CHECK(size_rings(1_GiB, 0, 1_GiB).down.bytes() == 0);
  for (std::uint64_t budget = 512; budget < 1_GiB; budget = budget * 3 / 2) {
    const RingSizes sizes = size_rings(64_GiB, 64_GiB, budget);
    CHECK(sizes.bytes() <= std::min(budget, 256_MiB));
    CHECK(std::min(sizes.up.pieces, sizes.down.pieces) >= 1);
  }
}

TEST_CASE("a ring is filled through the cache only where the GPU finds it in the last level") {
  const auto cached = [](Caches caches, std::uint32_t threads, std::uint64_t bytes,
                         std::uint64_t budget = 256_MiB) {
    const RingSizes sizes = size_rings(bytes, bytes, budget);
    return fills_through_cache(caches, threads, sizes.up.bytes(), sizes.backlog);
  };
  const Caches server{.of_core = 2_MiB, .last_level = 300_MiB};
  CHECK(cached(server, 15, 2_GiB));
  CHECK(!cached(server, 15, 32_MiB));
  CHECK(!cached(server, 15, 2_GiB, 16_MiB));
  CHECK(!cached(server, 2, 2_GiB));
  CHECK(!cached({.of_core = 2_MiB, .last_level = 105_MiB}, 15, 2_GiB));
  CHECK(!cached({}, 15, 2_GiB));
}
