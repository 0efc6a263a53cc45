// Exercise 5. Grade it with: ./dev grade 5
//
// On a recent GPU this overlaps well. Here it is graded for an old one, with one hardware queue and
// one copy engine. Make it 1.3 times as fast there.

#include "support/job.hpp"

using namespace course;

void solve(Job& job) {
  constexpr unsigned chunks = 4;
  const auto streams = make_streams(job.device, chunks);
  for (unsigned i = 0; i < chunks; ++i) {
    const sluice::Stream& stream = streams[i % streams.size()];
    const Arrays chunk = job.chunk(i, chunks);
    stream.copy(chunk.d_in, chunk.h_in);
    stream.launch(job.kernel(chunk.d_out, chunk.d_in));
    stream.copy(chunk.h_out, chunk.d_out);
  }
  job.device.synchronize();
}
