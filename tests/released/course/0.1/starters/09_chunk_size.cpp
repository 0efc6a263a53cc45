// Exercise 9. Grade it with: ./dev grade 9
//
// Someone heard that more chunks overlap better. The job is 32 MiB each way, at about 50 GB/s, and
// issuing one chunk takes the host 12 us. Work out a count that makes it 2.1 times as fast as one
// chunk, before you try it.

#include "support/job.hpp"

using namespace course;

void solve(Job& job) {
  constexpr unsigned chunks = 512;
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
