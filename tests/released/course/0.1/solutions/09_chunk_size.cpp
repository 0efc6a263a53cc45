// A stage takes about 0.6 ms in all. With 16 chunks, filling and draining cost 0.08 ms, and the
// host issues a chunk in a third of the time that an engine needs for it.

#include "support/job.hpp"

using namespace course;

void solve(Job& job) {
  constexpr unsigned chunks = 16;
  const auto streams = make_streams(job.device, 4);
  for (unsigned i = 0; i < chunks; ++i) {
    const sluice::Stream& stream = streams[i % streams.size()];
    const Arrays chunk = job.chunk(i, chunks);
    stream.copy(chunk.d_in, chunk.h_in);
    stream.launch(job.kernel(chunk.d_out, chunk.d_in));
    stream.copy(chunk.h_out, chunk.d_out);
  }
  job.device.synchronize();
}
