// Exercise 4. Grade it with: ./dev grade 4
//
// This is right, but two of the three engines are always idle. Make it 1.9 times as fast.
// `job.chunk(i, n)` and `make_streams(job.device, n)` will help.

#include "support/job.hpp"

using namespace course;

void solve(Job& job) {
  const sluice::Stream stream(job.device);
  stream.copy(job.d_in, job.h_in);
  stream.launch(job.kernel(job.d_out, job.d_in));
  stream.copy(job.h_out, job.d_out);
  job.device.synchronize();
}
