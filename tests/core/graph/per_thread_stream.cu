// Compiled with --default-stream per-thread.
#ifdef __CUDACC__
#include "core/graph/default_stream.cuh"

TEST_CASE("a stage that launches on the per-thread stream gives the right result" *
          doctest::test_suite("gpu")) {
  check_forgetful_stage({true, true, true});
}
#endif
