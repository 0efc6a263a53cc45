#pragma once

#include <cstdint>
#include <vector>

#include <sluice/trace/races.hpp>

namespace sluice::detail {

/// What `find_races` returns, and the work that it took.
struct RaceSearch {
  std::vector<Race> races{};
  std::uint64_t steps = 0;
};

RaceSearch search_for_races(const Trace& trace);

}  // namespace sluice::detail
