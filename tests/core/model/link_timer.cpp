#include "model/link_timer.hpp"

#include <algorithm>

#include <sluice/device/buffer.hpp>
#include <sluice/device/recording.hpp>

#include "support/backends.hpp"
#include "support/checks.hpp"

using namespace sluice;

TEST_CASE("the link's timer moves each leg's bytes and no more, unseen by a recording") {
  const Device device({.backend = test::backend()});
  const Stream first(device), second(device);
  const Buffer<std::byte> from(device, 1000, {Memory::pinned});
  const Buffer<std::byte> part(device, 1000, {Memory::pinned}),
      twice(device, 1000, {Memory::pinned});
  std::ranges::fill(from, std::byte{7});
  std::ranges::fill(part, std::byte{0});
  std::ranges::fill(twice, std::byte{0});

  Recording recording(device);
  const auto ms = detail::time_link(
      {{&first, part.span(), from.span(), 650}, {&second, twice.span(), from.span(), 2000}}, 300);
  CHECK(recording.finish().operations.empty());
  REQUIRE(ms.size() == 2);
  CHECK(std::ranges::min(ms) > 0);
  CHECK(std::ranges::count(part, std::byte{7}) == 650);
  CHECK(std::ranges::count(twice, std::byte{7}) == 1000);
}
