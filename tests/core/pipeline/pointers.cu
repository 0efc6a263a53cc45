#include "core/pipeline/common.hpp"

using namespace sluice;
using namespace sluice::test;

TEST_CASE("an input or output may be a pointer and a count of values") {
  const Ints in = series(12);
  Ints out(14, -1);
  Pipeline job;
  const auto doubled = job.map("twice", Twice{}, job.input(in.data(), 12, {.width = 3}));
  const auto output = job.output(doubled, out.data() + 1, in.size());
  const Result result = make_runtime().run(job, {.chunk = 1});
  CHECK(result.items == 4);
  CHECK(result.values(output) == 12);
  CHECK(out == Ints{-1, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, -1});
  check_error([&] { job.input(in.data(), -1); }, {"-1"});
}

TEST_CASE("braces after a plain array are still its options") {
  const int in[6]{};
  Pipeline job;
  job.input(in, {3});
  CHECK(make_runtime().prepare(job).summary().items == 2);
}
