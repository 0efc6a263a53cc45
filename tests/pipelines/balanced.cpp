#include "balanced/balanced.hpp"

#include <array>

#include <sluice/measure/compare.hpp>

#include "pipelines/array_checks.hpp"

namespace sluice::test {
namespace {

using namespace pipelines;

TEST_CASE("balanced equals its reference for every shape and schedule") {
  check_elementwise([](const Array& array) { return balanced_program(array, {.work = 1499}); },
                    std::array{Type::u32}, balanced_program({Type::u32, {211}}, {.work = 65}));
}

TEST_CASE("balanced equals the recurrence, step by step") {
  const std::vector<std::uint32_t> x{0, 1, UINT32_MAX};
  for (const std::uint32_t work : {1U, 2U, 63U, 64U, 1500U}) {
    const Recurrence step{work};
    std::vector<std::uint32_t> y = x;
    for (std::uint32_t& value : y) {
      for (std::uint32_t i = 0; i < work; ++i) value = step.a * value + step.c;
    }
    const Program program = balanced_program({Type::u32, {x.size()}}, step);
    CHECK(unpack<std::uint32_t>(exact_result(program, {pack(x)})) == y);
  }
}

TEST_CASE("by default balanced's kernel is about as long as its copies, in the model" *
          doctest::test_suite("cpu")) {
  const Array array{Type::u32, {1 << 18}};
  Runtime one = make_runtime();
  for (const char* const name : {"h200", "t4"}) {
    const Profile profile = Profile::named(name);
    const Workload workload(balanced_program(array, {balanced_work(profile)}),
                            {command::random_input(array, 1).source});
    const auto floor = compare(one, workload, {.profile = profile}).floor;
    CHECK(floor.kernels_ms == doctest::Approx(floor.link_ms).epsilon(0.15).scale(0));
  }
}

}  // namespace
}  // namespace sluice::test
