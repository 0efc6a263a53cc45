#include "maxpool/maxpool.hpp"

#include <limits>

#include "pipelines/example.hpp"

namespace sluice::test {
namespace {

Example pooling(const Array& array) {
  return {pipelines::maxpool_program(array), {random_bytes(array)}};
}

TEST_CASE("maxpool: a worked example, all negative") {
  const Example example(pipelines::maxpool_program({Type::i32, {2, 5}}),
                        {pack<int>({-9, -8, -7, -6, -1, -2, -9, -9, -9, -5})});
  CHECK((example.expected() == pack<int>({-2, -1, -1, -1, -1, -2, -5, -5, -5, -5})));
  example.check();
}

TEST_CASE("maxpool: NaN wins, and of two zeros the first") {
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  const Example example(pipelines::maxpool_program({Type::f32, {7}}),
                        {pack<float>({9, nan, -1, -0.0F, 0, -0.0F, -3})});
  CHECK((example.expected() == pack<float>({nan, nan, -0.0F, -0.0F, 0, -0.0F, -3})));
  example.check();
}

TEST_CASE("maxpool: awkward shapes, also one row a chunk") {
  const std::vector<std::vector<std::uint64_t>> shapes{
      {},        {0, 4},      {4, 0},     {1, 1},     {2, 3},       {1, 300},
      {30, 129}, {59, 64, 2}, {7, 50, 3}, {5, 33, 4}, {6, 5, 7, 20}};
  for (const auto& shape : shapes) {
    const Example example = pooling({Type::f32, shape});
    example.check();
    example.check({.chunk = 1});
  }
  pooling({Type::f32, {9000}}).check();
}

TEST_CASE("maxpool: every type") {
  for (int type = 0; type <= static_cast<int>(Type::f64); ++type)
    pooling({static_cast<Type>(type), {70, 131}}).check({.chunk = 33});
}

TEST_CASE("maxpool: every schedule, and small budgets") {
  pooling({Type::f32, {41, 45, 3}}).check_every_schedule(6);
  pooling({Type::f32, {600, 300}}).check_within(64_KiB);
}

}  // namespace
}  // namespace sluice::test
