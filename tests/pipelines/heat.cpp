#include "heat/heat.hpp"

#include "pipelines/example.hpp"
#include "support/link_bytes.hpp"

namespace sluice::test {
namespace {

Example warming(std::vector<std::uint64_t> shape, std::uint64_t steps) {
  const Array array{Type::f32, std::move(shape)};
  return {pipelines::heat_program(array, {.steps = steps}), {random_bytes(array)}};
}

TEST_CASE("heat: worked examples, in which a missing neighbour is the cell itself") {
  const Example plate(pipelines::heat_program({Type::f32, {2, 3}}, {1, 0.125F}),
                      {pack<float>({8, 0, 0, 0, 0, 16})});
  CHECK((plate.expected() == pack<float>({6, 1, 2, 1, 2, 12})));
  plate.check();
  const Example cube(pipelines::heat_program({Type::f32, {2, 2, 2}}, {2, 0.125F}),
                     {pack<float>({64, 0, 0, 0, 0, 0, 0, 0})});
  CHECK((cube.expected() == pack<float>({28, 10, 10, 2, 10, 2, 2, 0})));
  cube.check();
}

TEST_CASE("heat: awkward shapes, also one plane a chunk") {
  const std::vector<std::vector<std::uint64_t>> shapes{{0, 4},    {4, 0},     {3, 0, 2},  {1, 1},
                                                       {1, 1, 1}, {1, 40},    {9, 1},     {7, 1, 8},
                                                       {6, 5, 1}, {11, 3, 4}, {5, 7, 13}, {10, 12}};
  for (const auto& shape : shapes) {
    for (const std::uint64_t steps : {0U, 1U, 6U}) {
      const Example example = warming(shape, steps);
      example.check();
      example.check({.chunk = 1});
    }
  }
}

TEST_CASE("heat: the same bits under every schedule, and in half its size") {
  warming({23, 5, 8}, 7).check_every_schedule(4);
  const Example example = warming({256, 8, 8}, 100);
  constexpr std::uint64_t bytes = 64_KiB;
  CHECK(link_bytes(example.check()) == LinkBytes{bytes, bytes});
  CHECK(link_bytes(example.check({.device_memory = bytes / 2})).up < 10 * bytes);
  example.check_within(bytes / 2);
}

}  // namespace
}  // namespace sluice::test
