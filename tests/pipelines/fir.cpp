#include "fir/fir.hpp"

#include <limits>

#include "pipelines/array_checks.hpp"
#include "pipelines/example.hpp"

namespace sluice::test {
namespace {

using pipelines::fir_program;

template <class T, class Tap = float>
std::vector<float> filtered(const std::vector<T>& signal, const std::vector<Tap>& taps,
                            std::uint64_t every) {
  const Program program =
      fir_program({type_of<T>(), {signal.size()}}, {type_of<Tap>(), {taps.size()}}, every);
  return unpack<float>(outputs_of(program, {pack(signal), pack(taps)}, {.chunk = 2})[0]);
}

void check_fir(const Array& signal, std::uint64_t taps, std::uint64_t every,
               const std::vector<Schedule>& schedules) {
  INFO(to_string(signal), ", ", taps, " taps, every ", every);
  const Program program = fir_program(signal, {Type::f32, {taps}}, every);
  check_program(program, random_inputs(program), schedules);
}

TEST_CASE("fir: worked examples") {
  const std::vector<std::int16_t> signal{1, 2, -3, 4, 5};
  CHECK(filtered(signal, {1, 10, 100}, 1) == std::vector<float>{1, 12, 117, 174, -255});
  CHECK(filtered(signal, {1, 10, 100}, 2) == std::vector<float>{1, 117, -255});
  CHECK(filtered(signal, std::vector{0.5, 10.0}, 4) == std::vector<float>{0.5, 42.5});
  CHECK(filtered(signal, {2}, std::uint64_t{1} << 60) == std::vector<float>{2});
  CHECK(filtered(std::vector<float>{}, {2}, 3).empty());
}

TEST_CASE("fir: wide integers keep their low bits, and an infinity spoils only its own results") {
  CHECK(filtered<std::int32_t>({0, 2'000'000'001, 2'000'000'004}, {1, -1}, 2) ==
        std::vector<float>{0, 3});
  constexpr float infinity = std::numeric_limits<float>::infinity();
  CHECK(filtered<float>({1, infinity, 1, 1, 1}, {1, 1}, 1) ==
        std::vector<float>{1, infinity, infinity, 2, 2});
}

TEST_CASE("fir: every type, and lengths that are no multiple of anything") {
  for (const Type type : all_types) check_fir({type, {1013}}, 7, 3, {{}, {.chunk = 100}});
  for (const std::uint64_t taps : {1U, 64U, 257U, 2600U}) {
    for (const std::uint64_t every : {1U, 2U, 10U, 701U})
      check_fir({Type::f32, {2003}}, taps, every, {{}, {.chunk = 333}});
  }
  check_fir({Type::i16, {70'001}}, 65'536, 97, {{.chunk = 30'000}});
}

TEST_CASE("fir: long tiles give the same bits as short ones") {
  for (const std::uint64_t every : {1U, 3U}) {
    const Program program = fir_program({Type::f32, {60'001 * every}}, {Type::f32, {300}}, every);
    const Data inputs = random_inputs(program);
    check_program(program, inputs, {{.layout = Layout::sync}});
    CHECK((outputs_of(program, inputs, {.layout = Layout::sync}) ==
           outputs_of(program, inputs, {.chunk = 20'000})));
  }
}

TEST_CASE("fir: every schedule, and a small budget") {
  const Program program = fir_program({Type::i16, {50'003}}, {Type::f32, {63}}, 10);
  check_everywhere(program, random_inputs(program), 4001, 32_KiB);
}

TEST_CASE("fir: refusals") {
  const Array signal{Type::f32, {8}};
  check_error([&] { fir_program({Type::f32, {4, 2}}, signal); }, {"(4, 2)", "one axis"});
  check_error([&] { fir_program(signal, {Type::i16, {3}}); }, {"int16", "floats"});
  check_error([&] { fir_program(signal, {Type::f32, {0}}); }, {"1 to 65536"});
  check_error([&] { fir_program(signal, {Type::f32, {65'537}}); }, {"1 to 65536"});
}

}  // namespace
}  // namespace sluice::test
