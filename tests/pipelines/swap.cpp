#include "swap/swap.hpp"

#include "pipelines/array_checks.hpp"

namespace sluice::test {
namespace {

using namespace pipelines;

TEST_CASE("swap equals its reference for every type, shape and schedule") {
  check_on_arrays(swap_program);
}

TEST_CASE("swap leaves an odd last value") {
  CHECK(result<int>(swap_program, std::vector{1, 2, 3, 4, 5, 6, 7}) ==
        std::vector{2, 1, 4, 3, 6, 5, 7});
}

}  // namespace
}  // namespace sluice::test
