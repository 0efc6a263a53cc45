#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <ostream>
#include <string_view>

#include <sluice/device/buffer.hpp>
#include <sluice/error.hpp>

#include "walk/walk.hpp"

namespace sluice::pipelines {
namespace {

struct MemoryKind {
  std::string_view name;
  Memory memory;
};

constexpr std::array<MemoryKind, 3> memory_kinds{
    {{"pageable", Memory::pageable}, {"pinned", Memory::pinned}, {"managed", Memory::managed}}};

std::vector<MemoryKind> parse_kinds(std::string_view list) {
  std::vector<MemoryKind> kinds;
  for (std::size_t begin = 0; begin <= list.size();) {
    const std::string_view name = list.substr(begin, list.find(',', begin) - begin);
    const auto* const kind = std::ranges::find(memory_kinds, name, &MemoryKind::name);
    if (kind == memory_kinds.end()) {
      throw InputError(fmt::format(
          "--memory has \"{}\", which is no kind of memory; list any of pageable,pinned,managed",
          name));
    }
    kinds.push_back(*kind);
    begin += name.size() + 1;
  }
  return kinds;
}

Walk walk_of(const command::Call& call) {
  return {.walkers = call.count("walkers", 1, Walk::most_walkers),
          .steps = static_cast<std::uint32_t>(call.count("steps", 0, Walk::most_steps)),
          .seed = call.count("seed", 0)};
}

struct Outcome {
  double ms;
  double mean_distance;
};

/// The time is that of the run alone, without allocating or planning.
Outcome walk_in(Memory memory, const Walk& walk, const command::Call& call,
                const RunOptions& options) {
  const Buffer<std::int32_t> ends(call.runtime.device(), 2 * walk.walkers,
                                  {.memory = memory, .name = "ends"});
  std::array<std::uint64_t, 1> total{};
  Steps steps = walk_program(walk).prepare(
      call.runtime, call.schedule,
      {.outputs = {write_memory(ends, "ends"), write_memory(total, "total")}});

  const auto start = std::chrono::steady_clock::now();
  run(steps, options);
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  return {time.count(),
          static_cast<double>(total[0]) / Walk::unit / static_cast<double>(walk.walkers)};
}

void run_walks(const command::Call& call) {
  if (!call.outputs.empty()) throw InputError("walk writes no file; leave out -o");
  const Walk walk = walk_of(call);
  const auto kinds = parse_kinds(call.text("memory"));
  // Otherwise the first line would pay for loading the kernels and filling the pools.
  walk_in(Memory::pageable, {.walkers = walk.walkers}, call, {.stop = call.run_options.stop});
  for (const auto& [name, memory] : kinds) {
    const auto [ms, mean_distance] = walk_in(memory, walk, call, call.run_options);
    call.out << fmt::format("{:<8} {:9.3f} ms measured on {}, mean distance {:.4f}\n", name, ms,
                            to_string(call.runtime.backend()), mean_distance);
  }
}

}  // namespace

command::Entry walk_entry() {
  return {
      .name = "walk",
      .summary = "the mean distance of a 2-D random walk, in each kind of memory",
      .options = {{.name = "walkers", .value = "100000", .help = "how many walk", .letter = 'W'},
                  {.name = "steps", .value = "10000", .help = "steps of each", .letter = 'I'},
                  {.name = "seed", .value = "0", .help = "chooses the random numbers"},
                  {.name = "memory",
                   .value = "pageable,pinned,managed",
                   .help = "where `run` puts the walkers' ends: one run for each"}},
      .program = [](const command::Call& call,
                    const std::vector<command::Input>&) { return walk_program(walk_of(call)); },
      .run = run_walks,
      .kernels = walk_kernels()};
}

}  // namespace sluice::pipelines
