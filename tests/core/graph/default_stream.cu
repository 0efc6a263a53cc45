#ifdef __CUDACC__
#include "core/graph/default_stream.cuh"

TEST_CASE("a stage that launches on the default stream gives the right result" *
          doctest::test_suite("gpu")) {
  check_forgetful_stage({true, true, true});
}

TEST_CASE("so does one that forgets its stream in only some launches" *
          doctest::test_suite("gpu")) {
  check_forgetful_stage({false, true, false});
  check_forgetful_stage({true, false, true});
}
#endif
