// Lesson 8: four lines that undo overlap with no error. See docs/lessons/08_serialisers.md.

#include "support/lesson.hpp"

using namespace course;

namespace {

struct Slips {
  bool default_stream = false;
  bool allocate = false;
  bool synchronize = false;
};

void issue(const Job& job, std::span<const sluice::Stream> streams, Slips slips = {}) {
  const auto default_stream = sluice::Stream::default_stream(job.device);
  for (unsigned i = 0; i < 8; ++i) {
    const sluice::Stream& stream = streams[i % streams.size()];
    const Arrays chunk = job.chunk(i, 8);
    sluice::Buffer<Value> scratch;  // Freed at the end of each round.
    if (slips.allocate) scratch = {job.device, 1024, {.name = "scratch"}};

    stream.copy(chunk.d_in, chunk.h_in);
    (slips.default_stream ? default_stream : stream).launch(job.kernel(chunk.d_out, chunk.d_in));
    stream.copy(chunk.h_out, chunk.d_out);
    if (slips.synchronize) stream.synchronize();
  }
}

}  // namespace

void teach(Lesson& lesson) {
  Job job(lesson.device);
  Job pageable(job.device, {.input = sluice::Memory::pageable, .output = sluice::Memory::pageable});
  // As cudaStreamCreate makes them.
  const auto streams = make_streams(job.device, 4, {.blocking = true});

  const std::vector<Run> runs{
      lesson.run("clean", job, [&] { issue(job, streams); }),
      lesson.run("default stream", job, [&] { issue(job, streams, {.default_stream = true}); }),
      lesson.run("allocation", job, [&] { issue(job, streams, {.allocate = true}); }),
      lesson.run("synchronising", job, [&] { issue(job, streams, {.synchronize = true}); }),
      lesson.run("pageable memory", pageable, [&] { issue(pageable, streams); })};
  // The last is so long that it would squeeze the others.
  lesson.show({runs.begin(), runs.end() - 1}, sluice::By::engine);
  lesson.table(runs);
  for (const Run& run : std::span(runs).subspan(1)) {
    std::cout << "diagnosis of \"" << run.title << "\", simulated: " << run.cause() << '\n';
    lesson.claim("slowdown from " + run.title, run.ms / runs.front().ms, {.least = 1.15});
  }
  std::cout << '\n';

  const auto non_blocking = make_streams(job.device, 4);
  const Run racy =
      lesson.run("default stream among non-blocking streams", job,
                 [&] { issue(job, non_blocking, {.default_stream = true}); }, {.racy = true});
  lesson.claim("among non-blocking streams, the default stream races instead", !racy.races.empty());
}
