// Breadth-first: nothing that must wait stands in the queue before something that could run.

#include "support/job.hpp"

using namespace course;

void solve(Job& job) {
  constexpr unsigned chunks = 4;
  const auto streams = make_streams(job.device, chunks);
  for (unsigned i = 0; i < chunks; ++i) {
    const Arrays chunk = job.chunk(i, chunks);
    streams[i].copy(chunk.d_in, chunk.h_in);
  }
  for (unsigned i = 0; i < chunks; ++i) {
    const Arrays chunk = job.chunk(i, chunks);
    streams[i].launch(job.kernel(chunk.d_out, chunk.d_in));
  }
  for (unsigned i = 0; i < chunks; ++i) {
    const Arrays chunk = job.chunk(i, chunks);
    streams[i].copy(chunk.h_out, chunk.d_out);
  }
  job.device.synchronize();
}
