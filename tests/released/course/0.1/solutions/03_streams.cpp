// Steps that depend on each other share a stream. The halves do not, so each gets its own.

#include "support/job.hpp"

using namespace course;

void solve(Job& job) {
  const sluice::Stream a(job.device, {.name = "a"});
  const sluice::Stream b(job.device, {.name = "b"});
  const Arrays first = job.chunk(0, 2);
  const Arrays second = job.chunk(1, 2);

  a.copy(first.d_in, first.h_in);
  a.launch(job.kernel(first.d_out, first.d_in));
  a.copy(first.h_out, first.d_out);

  b.copy(second.d_in, second.h_in);
  b.launch(job.kernel(second.d_out, second.d_in));
  b.copy(second.h_out, second.d_out);

  a.synchronize();
  b.synchronize();
}
