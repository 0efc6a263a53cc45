#include "scale/scale.hpp"

#include <sluice/measure/compare.hpp>

#include "pipelines/array_checks.hpp"

namespace sluice::test {
namespace {

using namespace pipelines;

template <class T>
void check_scale(const ops::ScaleOptions& line, const std::vector<T>& x, const std::vector<T>& y) {
  CAPTURE(line.by);
  CAPTURE(line.plus);
  const Program program = scale_program({type_of<T>(), {x.size()}}, line);
  CHECK(unpack<T>(exact_result(program, {pack(x)})) == y);
}

TEST_CASE("scale equals its reference for every type, shape and schedule") {
  check_elementwise([](const Array& array) { return scale_program(array, {-1.3, 100.25}); },
                    all_types, scale_program({Type::f32, {211}}, {0.1, 3}));
}

TEST_CASE("scale rounds ties to even, and saturates") {
  check_scale<std::int16_t>({0.5}, {1, 3, 5, -1, -3}, {0, 2, 2, 0, -2});
  check_scale<std::int64_t>({0.5}, {1, 3, 5, -1, -3}, {0, 2, 2, 0, -2});
  check_scale<std::uint8_t>({2, -10}, {0, 6, 200}, {0, 2, 255});
  check_scale<std::int32_t>({1e300}, {-9, 0, INT32_MAX}, {INT32_MIN, 0, INT32_MAX});
  check_scale<std::int64_t>({-1}, {INT64_MIN, INT64_MAX}, {INT64_MAX, -INT64_MAX});
  check_scale<std::uint64_t>({1, 0.75}, {UINT64_MAX}, {UINT64_MAX});
  check_scale<std::uint64_t>({-1, 0.25}, {0, 1, UINT64_MAX}, {0, 0, 0});
}

TEST_CASE("scale is exact for 64-bit integers") {
  check_scale<std::int64_t>({1, 1}, {INT64_MAX - 2, INT64_MIN}, {INT64_MAX - 1, INT64_MIN + 1});
  check_scale<std::uint64_t>({0.5}, {UINT64_MAX - 2}, {UINT64_MAX / 2 - 1});
  check_scale<std::uint64_t>({-1, UINT64_MAX}, {5, UINT64_MAX}, {UINT64_MAX - 5, 0});
  check_scale<std::int64_t>({1e37, -1e37}, {0, 1, 2, INT64_MIN},
                            {INT64_MIN, 0, INT64_MAX, INT64_MIN});
  check_scale<std::int64_t>({1e-20, 0.5}, {-1, 0, 1}, {0, 0, 1});
  for (const ops::ScaleOptions& line :
       {ops::ScaleOptions{0.1, -0.3}, {-0.999, 1e18}, {1e-17, 1e-20}, {3, -0x1p63}}) {
    for (const Type type : {Type::i64, Type::u64}) {
      const Program program = scale_program({type, {2000}}, line);
      exact_result(program, random_inputs(program), {.chunk = 100});
    }
  }
  check_error([] { scale_program({Type::u64, {1}}, {1e38}); }, {"--by", "1e37"});
}

TEST_CASE("at 64 MiB scale overlaps, in the model, unless there is one copy engine" *
          doctest::test_suite("cpu")) {
  const Array array{Type::f32, {64_MiB / 4}};
  const Workload workload(scale_program(array, {}), {command::random_input(array, 1).source});
  Runtime one = make_runtime();
  const auto gain = [&](const char* name) {
    return compare(one, workload, {.profile = Profile::named(name)}).overlap_speedup->median;
  };
  const double two_engines = gain("h200");
  CHECK(two_engines > 1.3);
  CHECK(two_engines < 2);
  CHECK(gain("one-engine") < 1.2);
}

}  // namespace
}  // namespace sluice::test
