// A first program: from ordinary memory, with nothing to tune. It compiles with g++ alone too.

#include <algorithm>
#include <iostream>
#include <vector>

#include <sluice/sluice.hpp>

int main() {
  constexpr std::size_t n = 4'000'000;
  // [first]
  std::vector<float> a(n, 1), b(n, 2), c(n);
  sluice::Pipeline job;
  auto sum =
      job.map("add", [] SLUICE_FN(float x, float y) { return x + y; }, job.input(a), job.input(b));
  job.output(sum, c);

  sluice::Runtime runtime;                     // owns the streams, pools and workers
  runtime.run(job);                            // chooses the schedule
  std::cout << sluice::compare(runtime, job);  // baselines against overlap, verified
  // [/first]
  return std::ranges::count(c, 3.0F) == n ? 0 : 1;
}
