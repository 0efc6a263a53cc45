#pragma once

#include <cstdint>
#include <vector>

#include <sluice/command/command.hpp>

namespace sluice::pipelines {

/// Walkers that start at the origin of a square lattice, and step left, right, up or down.
struct Walk {
  /// Within these, the total of the distances fits in 64 bits.
  static constexpr std::uint64_t most_walkers = std::uint64_t{1} << 32;
  static constexpr std::uint64_t most_steps = 1'000'000'000;
  /// A distance of 1 in fixed point. Whole numbers add up to the same in any order.
  static constexpr double unit = 65536;

  std::uint64_t walkers = 0;
  std::uint32_t steps = 0;
  std::uint64_t seed = 0;
};

/// It has no inputs. Its outputs are where each walker ends, as int32 x and y, and the total of
/// their distances from the origin, as a uint64 in fixed point.
Program walk_program(const Walk& walk);

void walk_reference(const Walk& walk, const Ports& ports);

std::vector<Launch> walk_kernels();

command::Entry walk_entry();

}  // namespace sluice::pipelines
