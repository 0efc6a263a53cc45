// Exercise 6. Grade it with: ./dev grade 6
//
// One dependency has no event, and the other has one that does not help. Mend both. Keep one stream
// for uploads, one for kernels and one for downloads.

#include "support/job.hpp"

using namespace course;

void solve(Job& job) {
  constexpr unsigned chunks = 8;
  const sluice::Stream up(job.device, {.name = "up"});
  const sluice::Stream compute(job.device, {.name = "compute"});
  const sluice::Stream down(job.device, {.name = "down"});
  sluice::Event uploaded(job.device);

  for (unsigned i = 0; i < chunks; ++i) {
    const Arrays chunk = job.chunk(i, chunks);
    up.copy(chunk.d_in, chunk.h_in);
    compute.wait(uploaded);
    up.record(uploaded);
    compute.launch(job.kernel(chunk.d_out, chunk.d_in));
    down.copy(chunk.h_out, chunk.d_out);
  }
  job.device.synchronize();
}
