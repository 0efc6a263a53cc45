#include "add/add.hpp"

#include "pipelines/array_checks.hpp"

namespace sluice::test {
namespace {

using namespace pipelines;

template <class T>
void check_add(const std::vector<T>& a, const std::vector<T>& b, const std::vector<T>& sum) {
  const Program program = add_program({type_of<T>(), {a.size()}});
  CHECK(unpack<T>(exact_result(program, {pack(a), pack(b)})) == sum);
}

TEST_CASE("add equals its reference for every type, shape and schedule") {
  check_elementwise(add_program, all_types, add_program({Type::u8, {211, 3}}));
}

TEST_CASE("add saturates") {
  check_add<std::uint8_t>({200, 1}, {100, 254}, {255, 255});
  check_add<std::int8_t>({-100, 100, -128}, {-100, 100, 127}, {-128, 127, -1});
  check_add<std::int64_t>({INT64_MAX, INT64_MIN, INT64_MAX}, {1, -1, -1},
                          {INT64_MAX, INT64_MIN, INT64_MAX - 1});
  check_add<std::uint64_t>({UINT64_MAX - 2, 2}, {1, UINT64_MAX}, {UINT64_MAX - 1, UINT64_MAX});
}

}  // namespace
}  // namespace sluice::test
