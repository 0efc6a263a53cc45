#include <sluice/graph/parallel.hpp>

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

#include "support/checks.hpp"

using namespace sluice;

TEST_CASE("a parallel loop visits each index once") {
  for (const std::size_t count : {0UL, 1UL, 7UL, 10'007UL}) {
    std::vector<std::atomic<int>> visits(count);
    parallel_for(count, [&](std::uint64_t i) { ++visits[i]; });
    parallel_ranges(count, 100, [&](std::uint64_t first, std::uint64_t end) {
      for (std::uint64_t i = first; i < end; ++i) visits[i] += first == i / 100 * 100 ? 10 : 100;
    });
    CHECK(std::ranges::all_of(visits, [](int sum) { return sum == 11; }));
  }
}

TEST_CASE("a parallel loop passes on a failure, and refuses empty ranges") {
  const auto fail = [](std::uint64_t i) {
    if (i == 5000) throw Error("index 5000");
  };
  test::check_error<Error>([&] { parallel_for(10'000, fail); }, {"index 5000"});
  test::check_error([] { parallel_ranges(1, 0, {}); }, {"length 0"});
}

TEST_CASE("a parallel loop keeps to the cores that it may use") {
  std::set<std::thread::id> threads;
  std::mutex mutex;
  std::jthread([&] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(static_cast<std::size_t>(::sched_getcpu()), &one);
    CHECK(::sched_setaffinity(0, sizeof one, &one) == 0);
    CHECK(usable_cores() == 1);
    parallel_ranges(1000, 1, [&](std::uint64_t, std::uint64_t) {
      std::this_thread::yield();
      const std::lock_guard lock(mutex);
      threads.insert(std::this_thread::get_id());
    });
  }).join();
  CHECK(threads.size() == 1);
}
