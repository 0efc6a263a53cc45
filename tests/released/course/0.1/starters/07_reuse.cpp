// Exercise 7. Grade it with: ./dev grade 7
//
// Here `job.h_in` is pageable, so each chunk passes through one of two pinned buffers. Stop the
// host from spoiling them, but let it fill one while the other is in use. Pin no more than half of
// the input.

#include "support/job.hpp"

using namespace course;

void solve(Job& job) {
  constexpr unsigned chunks = 8;
  const std::size_t room = sluice::divide_up(job.size(), chunks);
  const sluice::Buffer<Value> staging(job.device, 2 * room, {sluice::Memory::pinned, "staging"});
  const auto streams = make_streams(job.device, 2);

  for (unsigned i = 0; i < chunks; ++i) {
    const unsigned slot = i % 2;
    const Arrays chunk = job.chunk(i, chunks);
    const Values staged = staging.span(slot * room, chunk.h_in.size());
    job.host_copy(staged, chunk.h_in);
    streams[slot].copy(chunk.d_in, staged);
    streams[slot].launch(job.kernel(chunk.d_out, chunk.d_in));
    streams[slot].copy(chunk.h_out, chunk.d_out);
  }
  job.device.synchronize();
}
