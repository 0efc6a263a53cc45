// Before it refills a buffer, the host waits for the one upload that last read it.

#include "support/job.hpp"

using namespace course;

void solve(Job& job) {
  constexpr unsigned chunks = 8;
  const std::size_t room = sluice::divide_up(job.size(), chunks);
  const sluice::Buffer<Value> staging(job.device, 2 * room, {sluice::Memory::pinned, "staging"});
  const auto streams = make_streams(job.device, 2);
  sluice::Event uploaded[]{sluice::Event(job.device), sluice::Event(job.device)};

  for (unsigned i = 0; i < chunks; ++i) {
    const unsigned slot = i % 2;
    const Arrays chunk = job.chunk(i, chunks);
    const Values staged = staging.span(slot * room, chunk.h_in.size());
    uploaded[slot].synchronize();
    job.host_copy(staged, chunk.h_in);
    streams[slot].copy(chunk.d_in, staged);
    streams[slot].record(uploaded[slot]);
    streams[slot].launch(job.kernel(chunk.d_out, chunk.d_in));
    streams[slot].copy(chunk.h_out, chunk.d_out);
  }
  job.device.synchronize();
}
