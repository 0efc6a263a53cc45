// An event for each edge, recorded after the producer and before the wait is issued.

#include "support/job.hpp"

using namespace course;

void solve(Job& job) {
  constexpr unsigned chunks = 8;
  const sluice::Stream up(job.device, {.name = "up"});
  const sluice::Stream compute(job.device, {.name = "compute"});
  const sluice::Stream down(job.device, {.name = "down"});
  sluice::Event uploaded(job.device);
  sluice::Event computed(job.device);

  for (unsigned i = 0; i < chunks; ++i) {
    const Arrays chunk = job.chunk(i, chunks);
    up.copy(chunk.d_in, chunk.h_in);
    up.record(uploaded);
    compute.wait(uploaded);
    compute.launch(job.kernel(chunk.d_out, chunk.d_in));
    compute.record(computed);
    down.wait(computed);
    down.copy(chunk.h_out, chunk.d_out);
  }
  job.device.synchronize();
}
