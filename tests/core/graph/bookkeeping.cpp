// The executor's own work: the edges that it finds, and how that work grows.

#include <algorithm>
#include <bitset>
#include <random>

#include <sluice/device/buffer.hpp>

#include "graph/transfer/transfers.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"

namespace sluice::test {
namespace {

/// The looks that it takes to send one chunk up and down again, through rings of 4 KiB.
std::uint64_t looks_for_chunk(std::uint64_t bytes) {
  detail::ExecutionState execution(Device::open({.backend = backend()}), 2);
  const Device& device = execution.devices().front();
  const std::vector<char> in(bytes, 'x');
  std::vector<char> out(bytes);
  const Buffer<char> slot(device, bytes);
  detail::Executor executor(execution, {execution, 1, Layout::sync, 1, false});
  detail::Transfers transfers(execution, executor, 1, true, {{512, 4}, {512, 4}}, 4_KiB);
  const detail::Transfers::Near near{slot.data(), true, 0, 0};
  const auto from = detail::endpoint_at(execution.backend(), in.data(), bytes);
  const auto to = detail::endpoint_at(execution.backend(), out.data(), bytes);
  executor.begin({});
  executor.run([&] {
    transfers.read(near, from, {.bytes = bytes}, {});
    transfers.write(to, {.bytes = bytes}, near, {});
    return true;
  });
  CHECK((out == in));
  return executor.looks();
}

}  // namespace

TEST_CASE("a chunk of ten times as many pieces takes ten times the bookkeeping") {
  const std::uint64_t small = looks_for_chunk(128_KiB);
  const std::uint64_t large = looks_for_chunk(1280_KiB);
  MESSAGE("looks: ", small, " and ", large);
  CHECK(small > 0);
  CHECK(large < 13 * small);
}

TEST_CASE("edges order exactly the tasks that clash, directly or through others") {
  constexpr std::size_t tasks = 60;
  const std::array<char, 64> memory{};
  const auto clash = [](const Access& a, const Access& b) {
    const auto end = [](const Access& of) { return static_cast<const char*>(of.data) + of.bytes; };
    return (a.writes || b.writes) &&
           std::max(a.data, b.data) < static_cast<const void*>(std::min(end(a), end(b)));
  };
  for (unsigned seed = 0; seed < 50; ++seed) {
    std::mt19937 random(seed);
    detail::DependencyTracker tracker;
    std::vector<Accesses> accesses(tasks);
    std::vector<std::bitset<tasks>> follows(tasks);
    for (std::size_t task = 0, first = 0; task < tasks; ++task) {
      for (auto count = 1 + random() % 3; count-- > 0;)
        accesses[task].push_back({&memory[random() % 48], random() % 16, random() % 3 == 0});
      const auto clashes_with = [&](std::size_t other) {
        return std::ranges::any_of(accesses[task], [&](const Access& mine) {
          return std::ranges::any_of(accesses[other], [&](auto& its) { return clash(mine, its); });
        });
      };
      for (const detail::TaskId earlier : tracker.add(task, accesses[task])) {
        REQUIRE((first <= earlier && earlier < task && clashes_with(earlier)));
        follows[task] |= follows[earlier];
        follows[task].set(earlier);
      }
      for (std::size_t other = first; other < task; ++other)
        REQUIRE((follows[task][other] || !clashes_with(other)));
      if (task % 20 == 19) tracker.forget(first = task - 8);
    }
  }
}

}  // namespace sluice::test
