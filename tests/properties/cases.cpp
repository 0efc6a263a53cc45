// Random pipelines equal a plain evaluation, have no race and keep to their budgets.

#if SLUICE_HAS_RAPIDCHECK
#include <rapidcheck.h>
#endif

#include <algorithm>
#include <cstdlib>

#include "properties/random_job.hpp"

using namespace sluice;

TEST_CASE("a fixed set of random pipelines, which has every feature") {
  std::multiset<std::string> seen;
  for (unsigned index = 0; index < 600; ++index) {
    std::mt19937 random(index);
    std::vector<std::uint16_t> numbers(test::numbers_per_case);
    for (auto& number : numbers) number = static_cast<std::uint16_t>(random());
    const std::string fault = test::check_case(numbers, seen);
    CHECK_MESSAGE(fault.empty(), "case ", index, ": ", fault);
  }

  for (const std::string stage :
       {"join", "clamp", "reflect", "constant", "whole image", "granule", "accumulates", "updates",
        "reads state", "writes state", "dense to ragged", "ragged to ragged", "ragged to dense",
        "steps", "steps of a whole image", "resampling", "resampling of a whole image",
        "join of rates", "steps beside another rate"}) {
    CHECK_MESSAGE(seen.contains(stage), stage);
    CHECK_MESSAGE(seen.contains(stage + " on the host"), stage, " on the host");
  }
  for (const std::string feature : {"map",
                                    "reduce",
                                    "indices",
                                    "device memory",
                                    "pitched input",
                                    "file input",
                                    "ordered input",
                                    "source",
                                    "live source",
                                    "ragged input",
                                    "ragged source",
                                    "memory output",
                                    "pitched output",
                                    "collected output",
                                    "file output",
                                    "output in place",
                                    "ragged output",
                                    "sink",
                                    "record sink",
                                    "kept input",
                                    "kept file",
                                    "kept records",
                                    "kept table",
                                    "kept output",
                                    "kept file output",
                                    "kept output in place",
                                    "kept result of another plan",
                                    "partly kept",
                                    "kept within the plan's budget",
                                    "several passes",
                                    "packing",
                                    "dropped tail",
                                    "padded tail",
                                    "input with a rate",
                                    "source of two rates"}) {
    CHECK_MESSAGE(seen.contains(feature), feature);
  }
  for (const std::string feature :
       {"map", "reduce", "reflect", "whole image", "accumulates", "updates", "steps",
        "device memory", "pitched input", "pitched output", "output in place", "kept input",
        "kept output", "partly kept", "resampling", "padded tail"}) {
    CHECK_MESSAGE(seen.contains(feature + " in a CUDA Graph"), feature, " in a CUDA Graph");
  }
}

// RC_PARAMS="seed=7 max_success=100000" searches further.
TEST_CASE("random pipelines from RapidCheck" * doctest::test_suite("cpu") *
          doctest::skip(!SLUICE_HAS_RAPIDCHECK)) {
#if SLUICE_HAS_RAPIDCHECK
  ::setenv("RC_PARAMS", "seed=1 max_success=800", 0);
  const auto number = rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint16_t>());
  CHECK(rc::check([&] {
    std::multiset<std::string> seen;
    const std::string fault = test::check_case(
        *rc::gen::container<std::vector<std::uint16_t>>(test::numbers_per_case, number), seen);
    if (!fault.empty()) RC_FAIL(fault);
  }));
#endif
}
