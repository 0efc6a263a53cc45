// Eight chunks, dealt to four streams in turn.

#include "support/job.hpp"

using namespace course;

void solve(Job& job) {
  constexpr unsigned chunks = 8;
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
