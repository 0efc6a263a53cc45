// swap, silu, sum, scan and select.

#include <algorithm>
#include <cmath>
#include <limits>
#include <sstream>

#include "arrays/harness.hpp"
#include "scan/scan.hpp"
#include "select/select.hpp"
#include "silu/silu.hpp"
#include "sum/sum.hpp"
#include "swap/swap.hpp"

using namespace sluice;
using namespace sluice::pipelines;
using namespace sluice::test;

namespace {

std::vector<Program> programs_for(const Array& array) {
  return {swap_program(array), silu_program(array), sum_program(array), scan_program(array),
          select_program(array, 0.25)};
}

template <class T>
Array array_of(const std::vector<T>& values) {
  return {type_of<T>(), {values.size()}};
}

template <class Out, class T>
std::vector<Out> result(Program (*make)(const Array&), const std::vector<T>& values) {
  return unpack<Out>(outputs_of(make(array_of(values)), {pack(values)}, {.chunk = 3})[0]);
}

template <class T>
std::vector<T> selected(const std::vector<T>& values, const std::string& above) {
  std::ostringstream out;
  const command::Entry entry = select_entry();
  const Program program =
      entry.program(call_of(entry, out, {{"above", above}}), {command::owned(values)});
  check_program(program, {pack(values)}, {{}});
  return unpack<T>(outputs_of(program, {pack(values)}, {.chunk = 2})[0]);
}

template <class T>
std::string printed_sum(const std::vector<T>& values) {
  std::ostringstream out;
  const command::Entry entry = sum_entry();
  const Program program = sum_program(array_of(values));
  Data total = outputs_of(program, {pack(values)});
  entry.print(call_of(entry, out), program, {write_memory(total[0])});
  return out.str();
}

}  // namespace

TEST_CASE("each equals its reference for every type") {
  for (const Type type : all_types) {
    for (const Program& program : programs_for({type, {10'007}}))
      check_program(program, random_inputs(program), {{}, {.chunk = 2501}});
  }
}

TEST_CASE("each equals its reference for awkward shapes, down to one row a chunk") {
  const std::vector<std::vector<std::uint64_t>> shapes{
      {}, {0}, {3, 0}, {1}, {1, 1}, {2}, {33}, {7, 3}, {5, 2, 3}, {3, 255}, {3, 256}, {4, 2049}};
  for (const auto& shape : shapes) {
    for (const Type type : {Type::i8, Type::f64}) {
      for (const Program& program : programs_for({type, shape}))
        check_program(program, random_inputs(program), {{}, {.chunk = 1}});
    }
  }
}

TEST_CASE("each equals its reference where a warp has many batches of a chunk") {
  for (const Type type : {Type::i16, Type::f32}) {
    for (const Program& program : programs_for({type, {1'700'001}}))
      check_program(program, random_inputs(program),
                    {{.layout = Layout::sync}, {.chunk = 524'288}});
  }
}

TEST_CASE("no schedule, budget or number of devices changes a result") {
  for (const Program& program : programs_for({Type::i32, {10'001, 3}}))
    check_everywhere(program, random_inputs(program), 999, 96_KiB);
}

TEST_CASE("swap leaves an odd last value") {
  CHECK(result<int>(swap_program, std::vector{1, 2, 3, 4, 5, 6, 7}) ==
        std::vector{2, 1, 4, 3, 6, 5, 7});
}

TEST_CASE_TEMPLATE("silu is finite, and right far below 0", T, float, double) {
  const T most = std::numeric_limits<T>::max();
  const auto y = result<T>(silu_program, std::vector<T>{-most, most, 0, 1, -89});
  CHECK(y[0] == 0);
  CHECK(y[1] == most);
  CHECK(y[2] == 0);
  CHECK(std::abs(y[3] / 0.7310585786300049 - 1) < 1e-6);
  CHECK(std::abs(y[4] / (-89 * std::exp(-89.0)) - 1) < 1e-5);
}

TEST_CASE("sum is wide, and prints every digit") {
  CHECK(printed_sum(std::vector<std::int8_t>(1000, -128)) == "-128000\n");
  CHECK(printed_sum(std::vector<std::uint64_t>{UINT64_MAX - 1, 1}) == "18446744073709551615\n");
  CHECK(printed_sum(std::vector<float>{16'777'216, 1, 0.5}) == "16777217.5\n");
  CHECK(printed_sum(std::vector<float>{}) == "0\n");
}

TEST_CASE("scan widens integers, and adds floats in double") {
  CHECK(result<std::int64_t>(scan_program, std::vector<std::int8_t>{-128, -128, 1, 127}) ==
        std::vector<std::int64_t>{-128, -256, -255, -128});
  CHECK(result<float>(scan_program, std::vector<float>{16'777'216, 1, 1, -16'777'216}).back() == 2);
}

TEST_CASE("select compares exactly, also with a threshold that the type cannot hold") {
  using Bytes = std::vector<std::uint8_t>;
  CHECK(selected(Bytes{0, 3, 255, 2}, "-1") == Bytes{0, 3, 255, 2});
  CHECK(selected(Bytes{0, 3, 255, 2}, "2.5") == Bytes{3, 255});
  CHECK(selected(Bytes{0, 3, 255, 2}, "1e30").empty());
  CHECK(selected(std::vector{-2, -1, 0}, "-1.5") == std::vector{-1, 0});
  CHECK(selected(std::vector<std::uint64_t>{UINT64_MAX - 1, UINT64_MAX}, "18446744073709551614") ==
        std::vector<std::uint64_t>{UINT64_MAX});
  CHECK(selected(std::vector<std::int64_t>{INT64_MIN + 2, INT64_MIN + 1}, "-9223372036854775807") ==
        std::vector<std::int64_t>{INT64_MIN + 2});
  CHECK(selected(std::vector{0.1F, NAN, 0.2F, -INFINITY}, "0.1") == std::vector{0.2F});
  check_error([] { selected(Bytes{1}, "half"); }, {"--above", "half"});
}
