#include "scan/scan.hpp"

#include "pipelines/array_checks.hpp"

namespace sluice::test {
namespace {

using namespace pipelines;

TEST_CASE("scan equals its reference for every type, shape and schedule") {
  check_on_arrays(scan_program);
}

TEST_CASE("scan widens integers, and adds floats in double") {
  CHECK(result<std::int64_t>(scan_program, std::vector<std::int8_t>{-128, -128, 1, 127}) ==
        std::vector<std::int64_t>{-128, -256, -255, -128});
  CHECK(result<float>(scan_program, std::vector<float>{16'777'216, 1, 1, -16'777'216}).back() == 2);
}

}  // namespace
}  // namespace sluice::test
