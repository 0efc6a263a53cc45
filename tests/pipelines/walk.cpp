#include "walk/walk.hpp"

#include <cstdlib>
#include <sstream>

#include "device/stop_scope.hpp"
#include "pipelines/harness.hpp"
#include "walk/philox.hpp"

using namespace sluice;
using namespace sluice::pipelines;
using namespace sluice::test;

namespace {

/// Checks that there is a line for each kind, and that all end in the reference's mean distance.
void check_lines(const std::string& list, const std::vector<std::string>& kinds) {
  const Walk walk{.walkers = 5000, .steps = 10'000, .seed = 3};
  const auto total = unpack<std::uint64_t>(reference_of(walk_program(walk), {})[1]);
  const double mean = static_cast<double>(total[0]) / Walk::unit / 5000;
  // The mean is sqrt(pi * steps) / 2, and its standard error here is 0.66.
  CHECK(std::abs(mean - 88.62) < 2.5);

  std::stringstream out;
  const command::Entry entry = walk_entry();
  entry.run(call_of(entry, out, {{"walkers", "5000"}, {"seed", "3"}, {"memory", list}}));
  std::string line;
  for (const std::string& kind : kinds) {
    REQUIRE(std::getline(out, line));
    CHECK(line.starts_with(kind));
    CHECK(std::abs(std::stod(line.substr(line.find("mean distance") + 13)) - mean) <= 5e-5);
  }
  CHECK(!std::getline(out, line));
}

}  // namespace

TEST_CASE("Philox gives its known answer") {
  const Bits128 bits = philox({}, 0);
  CHECK(bits.low == 0xe169c58d'6627e8d5);
  CHECK(bits.high == 0x9b00dbd8'bc57ac4c);
}

TEST_CASE("the first walker's first 64 steps are Philox's known answer") {
  std::vector<std::int32_t> end{0, 0};
  for (const std::uint32_t word : {0x6627e8d5U, 0xe169c58dU, 0xbc57ac4cU, 0x9b00dbd8U}) {
    for (int bit = 0; bit < 32; bit += 2) {
      const int a = static_cast<int>(word >> bit & 1);
      const int b = static_cast<int>(word >> (bit + 1) & 1);
      end = {end[0] + a + b - 1, end[1] + a - b};
    }
  }
  CHECK(unpack<std::int32_t>(outputs_of(walk_program({1, 64, 0}), {})[0]) == end);
}

TEST_CASE("a walk equals its reference, step for step") {
  for (const std::uint32_t steps : {0U, 1U, 31U, 32U, 33U, 63U, 64U, 65U, 1000U}) {
    for (const std::uint64_t walkers : {1U, 257U})
      check_program(walk_program({walkers, steps, 0x1234'5678'9abc'def0}), {}, {{}});
  }
}

TEST_CASE("no schedule, budget or number of devices changes a walk") {
  check_everywhere(walk_program({5001, 100, 1}), {}, 499, 64_KiB);
}

TEST_CASE("pageable and pinned memory give one mean distance") {
  check_lines("pinned,pageable", {"pinned", "pageable"});
}

TEST_CASE("managed memory gives it too" * doctest::test_suite("cpu")) {
  check_lines("pageable,pinned,managed", {"pageable", "pinned", "managed"});
}

// Managed memory can hang a GPU that is shared.
TEST_CASE("managed memory gives it on a GPU, where SLUICE_TEST_MANAGED is set" *
          doctest::test_suite("gpu") *
          doctest::skip(std::getenv("SLUICE_TEST_MANAGED") == nullptr)) {
  check_lines("managed", {"managed"});
}

TEST_CASE("walk refuses bad options before it prints anything") {
  std::ostringstream out;
  const command::Entry entry = walk_entry();
  check_error([&] { entry.run(call_of(entry, out, {{"memory", "pinned,shared"}})); },
              {"--memory", "shared"});
  check_error([&] { entry.run(call_of(entry, out, {{"memory", ""}})); }, {"--memory"});
  check_error([&] { entry.run(call_of(entry, out, {{"walkers", "0"}})); }, {"--walkers"});
  CHECK(out.str().empty());
}

TEST_CASE("the reference of a walk ends when it is asked to stop") {
  std::stop_source stop;
  stop.request_stop();
  const detail::StopScope scope(stop.get_token());
  CHECK_THROWS_AS(reference_of(walk_program({.walkers = 2, .steps = 1000}), {}), Cancelled);
}
