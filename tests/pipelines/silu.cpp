#include "silu/silu.hpp"

#include <cmath>
#include <limits>

#include "pipelines/array_checks.hpp"

namespace sluice::test {
namespace {

using namespace pipelines;

TEST_CASE("silu equals its reference for every type, shape and schedule") {
  check_on_arrays(silu_program);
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

}  // namespace
}  // namespace sluice::test
