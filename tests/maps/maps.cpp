// add, scale and balanced.

#include <doctest/doctest.h>

#include <cstring>
#include <limits>

#include <sluice/measure/compare.hpp>

#include "add/add.hpp"
#include "balanced/balanced.hpp"
#include "scale/scale.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"

using namespace sluice;
using namespace sluice::pipelines;

namespace {

using Bytes = std::vector<std::byte>;

constexpr Type all_types[] = {Type::u8,  Type::i8,  Type::u16, Type::i16, Type::u32,
                              Type::i32, Type::u64, Type::i64, Type::f32, Type::f64};
constexpr auto i64_max = std::numeric_limits<std::int64_t>::max();
constexpr auto i64_min = std::numeric_limits<std::int64_t>::min();

Runtime& runtime() {
  static Runtime shared = test::make_runtime(7, 3);
  return shared;
}

/// The program's result, once it has been seen to equal the reference's.
Bytes result_of(const Program& program, const std::vector<Source>& inputs,
                const Schedule& schedule) {
  Bytes actual(program.outputs[0].bytes(), std::byte{1});
  Bytes expected(actual.size(), std::byte{2});
  Steps steps = program.prepare(runtime(), schedule, {inputs, {write_memory(actual)}});
  run(steps);
  program.reference({inputs, {write_memory(expected)}});
  CHECK((actual == expected));
  return actual;
}

void check_random(const Program& program, const Schedule& schedule = {.chunk = 100}) {
  std::vector<Bytes> values;
  std::vector<Source> inputs;
  for (const Array& array : program.inputs) {
    values.emplace_back(array.bytes());
    command::random_input(array, values.size()).source.open()->read(0, values.back());
    inputs.push_back(read_memory(values.back()));
  }
  CAPTURE(to_string(program.inputs[0]));
  result_of(program, inputs, schedule);
}

template <class T>
std::vector<T> values_in(const Bytes& bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  std::memcpy(values.data(), bytes.data(), bytes.size());
  return values;
}

template <class T>
void check_add(const std::vector<T>& a, const std::vector<T>& b, const std::vector<T>& sum) {
  const Program program = add_program({type_of<T>(), {a.size()}});
  CHECK(values_in<T>(result_of(program, {read_memory(a), read_memory(b)}, {})) == sum);
}

template <class T>
void check_scale(const Line& line, const std::vector<T>& x, const std::vector<T>& y) {
  CAPTURE(line.by);
  CAPTURE(line.plus);
  const Program program = scale_program({type_of<T>(), {x.size()}}, line);
  CHECK(values_in<T>(result_of(program, {read_memory(x)}, {})) == y);
}

}  // namespace

TEST_CASE("each equals its reference for every type and awkward shape") {
  const std::vector<std::uint64_t> shapes[] = {{}, {0}, {3, 0}, {1}, {1009}, {101, 7, 3}};
  for (const auto& shape : shapes) {
    for (const Type type : all_types) {
      check_random(add_program({type, shape}));
      check_random(scale_program({type, shape}, {-1.3, 100.25}));
    }
    check_random(balanced_program({Type::u32, shape}, {.work = 1499}));
  }
}

TEST_CASE("each equals its reference under every schedule") {
  for (const Schedule& schedule : test::every_schedule(37)) {
    check_random(add_program({Type::u8, {211, 3}}), schedule);
    check_random(scale_program({Type::f32, {211}}, {0.1, 3}), schedule);
    check_random(balanced_program({Type::u32, {211}}, {.work = 65}), schedule);
  }
}

TEST_CASE("add saturates") {
  check_add<std::uint8_t>({200, 1}, {100, 254}, {255, 255});
  check_add<std::int8_t>({-100, 100, -128}, {-100, 100, 127}, {-128, 127, -1});
  check_add<std::int64_t>({i64_max, i64_min, i64_max}, {1, -1, -1},
                          {i64_max, i64_min, i64_max - 1});
  check_add<std::uint64_t>({UINT64_MAX - 2, 2}, {1, UINT64_MAX}, {UINT64_MAX - 1, UINT64_MAX});
}

TEST_CASE("scale rounds ties to even, and saturates") {
  check_scale<std::int16_t>({0.5}, {1, 3, 5, -1, -3}, {0, 2, 2, 0, -2});
  check_scale<std::int64_t>({0.5}, {1, 3, 5, -1, -3}, {0, 2, 2, 0, -2});
  check_scale<std::uint8_t>({2, -10}, {0, 6, 200}, {0, 2, 255});
  check_scale<std::int32_t>({1e300}, {-9, 0, INT32_MAX}, {INT32_MIN, 0, INT32_MAX});
  check_scale<std::int64_t>({-1}, {i64_min, i64_max}, {i64_max, -i64_max});
  check_scale<std::uint64_t>({1, 0.75}, {UINT64_MAX}, {UINT64_MAX});
  check_scale<std::uint64_t>({-1, 0.25}, {0, 1, UINT64_MAX}, {0, 0, 0});
}

TEST_CASE("scale is exact for 64-bit integers") {
  check_scale<std::int64_t>({1, 1}, {i64_max - 2, i64_min}, {i64_max - 1, i64_min + 1});
  check_scale<std::uint64_t>({0.5}, {UINT64_MAX - 2}, {UINT64_MAX / 2 - 1});
  check_scale<std::uint64_t>({-1, UINT64_MAX}, {5, UINT64_MAX}, {UINT64_MAX - 5, 0});
  check_scale<std::int64_t>({1e37, -1e37}, {0, 1, 2, i64_min}, {i64_min, 0, i64_max, i64_min});
  check_scale<std::int64_t>({1e-20, 0.5}, {-1, 0, 1}, {0, 0, 1});
  for (const Line& line : {Line{0.1, -0.3}, {-0.999, 1e18}, {1e-17, 1e-20}, {3, -0x1p63}}) {
    check_random(scale_program({Type::i64, {2000}}, line));
    check_random(scale_program({Type::u64, {2000}}, line));
  }
  test::check_error([] { scale_program({Type::u64, {1}}, {1e38}); }, {"--by", "1e37"});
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
    CHECK(values_in<std::uint32_t>(result_of(program, {read_memory(x)}, {})) == y);
  }
}

TEST_SUITE("cpu") {
  TEST_CASE("by default balanced's kernel is about as long as its copies, in the model") {
    const Array array{Type::u32, {1 << 18}};
    Runtime one = test::make_runtime();
    for (const char* const name : {"h200", "t4"}) {
      const Profile profile = Profile::named(name);
      const Workload workload(balanced_program(array, {balanced_work(profile)}),
                              {command::random_input(array, 1).source});
      const auto floor = compare(one, workload, {.profile = profile}).floor;
      CHECK(floor.kernels_ms == doctest::Approx(floor.link_ms).epsilon(0.15).scale(0));
    }
  }

  TEST_CASE("at 64 MiB scale overlaps, in the model, unless there is one copy engine") {
    const Array array{Type::f32, {64_MiB / 4}};
    const Workload workload(scale_program(array, {}), {command::random_input(array, 1).source});
    Runtime one = test::make_runtime();
    const auto gain = [&](const char* name) {
      return compare(one, workload, {.profile = Profile::named(name)}).overlap_speedup->median;
    };
    const double two_engines = gain("h200");
    CHECK(two_engines > 1.3);
    CHECK(two_engines < 2);
    CHECK(gain("one-engine") < 1.2);
  }
}
