#include "support/backends.hpp"

#include <doctest/doctest.h>

#include <numeric>

#include <sluice/device/recording.hpp>
#include <sluice/report/races.hpp>

namespace sluice::test {

Runtime make_runtime(std::uint64_t seed, int devices) {
  RuntimeOptions options{.backend = backend(),
                         .devices = std::vector<int>(static_cast<std::size_t>(devices), 0)};
  if (backend() == Backend::cpu && seed != 0) options.shuffle = seed;
  return Runtime(options);
}

std::vector<std::uint64_t> seeds(std::uint64_t shuffles) {
  std::vector<std::uint64_t> all(backend() == Backend::cpu ? shuffles + 1 : 1);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

std::vector<Schedule> every_schedule(std::uint64_t chunk) {
  std::vector<Schedule> schedules;
  for (const Layout layout : {Layout::sync, Layout::depth_first, Layout::breadth_first,
                              Layout::engines, Layout::zero_copy}) {
    for (int depth = 1; depth <= 4; ++depth)
      schedules.push_back({.chunk = chunk, .depth = depth, .layout = layout});
  }
  return schedules;
}

Trace run_checked(const Runtime& runtime, Plan plan) {
  Recording recording(runtime.device());
  plan.run();
  Trace trace = recording.finish();
  const auto races = find_races(trace);
  if (!races.empty()) FAIL_CHECK(races.front());
  return trace;
}

}  // namespace sluice::test
