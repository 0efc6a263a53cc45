// Exercise 8. Grade it with: ./dev grade 8
//
// Eight chunks, four streams, the right result, and no overlap. There are three causes, and each
// alone is enough to fail. Find them all.

#include "support/job.hpp"

using namespace course;

void solve(Job& job) {
  constexpr unsigned chunks = 8;
  const auto streams = make_streams(job.device, 4, {.blocking = true});
  const auto kernels = sluice::Stream::default_stream(job.device);

  for (unsigned i = 0; i < chunks; ++i) {
    const sluice::Stream& stream = streams[i % streams.size()];
    const Arrays chunk = job.chunk(i, chunks);
    const sluice::Buffer<Value> result(job.device, chunk.h_out.size(), {.name = "result"});
    stream.copy(chunk.d_in, chunk.h_in);
    kernels.launch(job.kernel(result, chunk.d_in));
    stream.copy(chunk.h_out, result);
    stream.synchronize();
  }
}
