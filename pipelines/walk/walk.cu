#include "walk/walk.hpp"

#include <cmath>

#include "shared/bits.hpp"
#include "walk/philox.hpp"

namespace sluice::pipelines {
namespace {

struct Point {
  std::int32_t x;
  std::int32_t y;
};

/// Two random bits a and b make a step of (a + b - 1, a - b). The order of steps does not matter,
/// so counting the set bits of a word takes 32 steps at once.
struct TakeSteps {
  SLUICE_FN Point operator()(std::uint64_t walker) const {
    int a = 0;
    int b = 0;
    const auto count = [&](std::uint64_t bits) {
      a += count_ones(bits & 0x5555555555555555);
      b += count_ones(bits & 0xaaaaaaaaaaaaaaaa);
    };
    for (std::uint32_t draw = 0; draw < steps / 64; ++draw) {
      const Bits128 bits = philox({draw, seed}, walker);
      count(bits.low);
      count(bits.high);
    }
    const Bits128 last = philox({steps / 64, seed}, walker);
    const std::uint32_t bits_left = steps % 64 * 2;
    count(last.low & low_bits(bits_left));
    if (bits_left > 64) count(last.high & low_bits(bits_left - 64));
    return {a + b - static_cast<int>(steps), a - b};
  }

  std::uint32_t steps;
  std::uint64_t seed;
};

/// Each operation here is correctly rounded, so both backends get the same bits.
struct Distance {
  SLUICE_FN std::uint64_t operator()(Point end) const {
    const std::int64_t square = std::int64_t{end.x} * end.x + std::int64_t{end.y} * end.y;
    return static_cast<std::uint64_t>(
        std::round(std::sqrt(static_cast<double>(square)) * Walk::unit));
  }
};

}  // namespace

Program walk_program(const Walk& walk) {
  return {.name = "walk",
          .outputs = {{Type::i32, {walk.walkers, 2}}, {.type = Type::u64}},
          .prepare = one_pipeline([walk](Pipeline& job, const Ports& ports) {
            const auto ends =
                job.map("walk", TakeSteps{walk.steps, walk.seed}, job.indices(walk.walkers));
            const auto distances = job.map("distance", Distance{}, ends);
            const auto total =
                job.reduce("total", std::uint64_t{0}, std::plus<std::uint64_t>{}, distances);
            job.cost(ends, {.operations = 2.0 * (walk.steps + 64)});
            job.cost(distances, {.operations = 60});
            job.cost(total, {.operations = 4});
            job.output(ends, ports.outputs[0]);
            job.output(total, ports.outputs[1]);
          }),
          .reference = [walk](const Ports& ports) { walk_reference(walk, ports); }};
}

std::vector<Launch> walk_kernels() {
  return {command::map_launch<TakeSteps, std::uint64_t>("walk")};
}

}  // namespace sluice::pipelines
