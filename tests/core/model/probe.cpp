#include <sluice/model/probe.hpp>

#include "model/probe_parts.hpp"
#include "support/checks.hpp"

using namespace sluice;
using doctest::Approx;

TEST_CASE("the fit recovers a link's rates and latency") {
  const auto rates = [](std::uint64_t bytes) {
    const auto size = static_cast<double>(bytes);
    const auto seen = [&](double gb_s) { return size / (3000 + size / gb_s); };
    return CopyRates{bytes, seen(55), seen(50), seen(45), seen(40), seen(7), seen(12)};
  };
  Profile profile;
  profile.copy_latency_us = {0};
  detail::fit_link(profile, rates(1_MiB), rates(64_MiB));
  CHECK(profile.copy_latency_us.value == Approx(3));
  CHECK(profile.upload_gb_s.value == Approx(55));
  CHECK(profile.download_gb_s.value == Approx(50));
  CHECK(profile.duplex_upload_gb_s.value == Approx(45));
  CHECK(profile.duplex_download_gb_s.value == Approx(40));
  CHECK(profile.pageable_upload_gb_s.value == Approx(7));
  CHECK(profile.pageable_download_gb_s.value == Approx(12));
}

TEST_CASE("the fit recovers the delay of copies that go both ways") {
  Profile profile{.duplex_upload_gb_s = {45}, .duplex_download_gb_s = {40}, .copy_latency_us = {3}};
  const auto delay_us = [&](double latency_ns) {
    const auto seen = [&](double gb_s) { return 1e5 / (latency_ns + 1e5 / gb_s); };
    detail::fit_duplex_delay(
        profile, {.bytes = 100'000, .duplex_upload = seen(45), .duplex_download = seen(40)});
    return profile.duplex_delay_us.value;
  };
  CHECK(delay_us(4500) == Approx(1.5));
  CHECK(delay_us(2000) == 0);
}

TEST_CASE("the rate of the slower direction leaves out the time it had the link to itself") {
  // 40 MB each way, at 40 and 20 GB/s for 1 ms; then the last 20 MB at 50 GB/s.
  CHECK(detail::shared_rate(40e6, 1, 1.4, 50) == Approx(40));
  CHECK(detail::shared_rate(40e6, 1.4, 1, 50) == Approx(20));
  CHECK(detail::shared_rate(40e6, 2, 1, 50) > 0);
}

TEST_CASE("the cpu backend cannot be probed") {
  test::check_error([] { probe(Device({.backend = Backend::cpu})); }, {"cpu backend", "h200"});
}

TEST_CASE("a probe gives a usable profile and full tables" * doctest::test_suite("gpu")) {
  const Device device({.backend = Backend::cuda});
  const auto [profile, copies, host_copies] = probe(device);
  CHECK_NOTHROW(profile.check());
  CHECK(profile.name == device.properties().name);
  CHECK(profile.upload_gb_s.origin == Figure::Origin::measured);
  CHECK(profile.graph_node_us.origin == Figure::Origin::measured);
  CHECK(profile.duplex_delay_us.origin == Figure::Origin::measured);
  CHECK(profile.widen_delay_us.origin == Figure::Origin::measured);
  CHECK(profile.host_memory_gb_s.origin == Figure::Origin::assumed);
  CHECK(copies.front().bytes == 64_KiB);
  CHECK(copies.back().bytes == 64_MiB);
  CHECK(host_copies.at(0).threads == 1);
  CHECK(device.memory_use(Memory::pinned).bytes == 0);
}
