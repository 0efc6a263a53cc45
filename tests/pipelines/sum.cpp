#include "sum/sum.hpp"

#include <sstream>

#include "pipelines/array_checks.hpp"

namespace sluice::test {
namespace {

using namespace pipelines;

template <class T>
std::string printed_sum(const std::vector<T>& values) {
  std::ostringstream out;
  const command::Entry entry = sum_entry();
  const Program program = sum_program({type_of<T>(), {values.size()}});
  Data total = outputs_of(program, {pack(values)});
  entry.print(call_of(entry, out), program, {write_memory(total[0])});
  return out.str();
}

TEST_CASE("sum equals its reference for every type, shape and schedule") {
  check_on_arrays(sum_program);
}

TEST_CASE("sum is wide, and prints every digit") {
  CHECK(printed_sum(std::vector<std::int8_t>(1000, -128)) == "-128000\n");
  CHECK(printed_sum(std::vector<std::uint64_t>{UINT64_MAX - 1, 1}) == "18446744073709551615\n");
  CHECK(printed_sum(std::vector<float>{16'777'216, 1, 0.5}) == "16777217.5\n");
  CHECK(printed_sum(std::vector<float>{}) == "0\n");
}

}  // namespace
}  // namespace sluice::test
