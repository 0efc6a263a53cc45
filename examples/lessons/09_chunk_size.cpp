// Lesson 9: the chunk size, and when nothing helps. See docs/lessons/09_chunk_size.md.

#include <algorithm>

#include "support/lesson.hpp"

using namespace course;

void teach(Lesson& lesson) {
  const auto streams = make_streams(lesson.device, 4);
  const auto run_in = [&](unsigned chunks, Job& job, const std::string& what = "") {
    const std::string title = what + std::to_string(chunks) + (chunks == 1 ? " chunk" : " chunks");
    return lesson.run(title, job, [&] {
      for (unsigned i = 0; i < chunks; ++i) {
        const sluice::Stream& stream = streams[i % streams.size()];
        const Arrays chunk = job.chunk(i, chunks);
        stream.copy(chunk.d_in, chunk.h_in);
        stream.launch(job.kernel(chunk.d_out, chunk.d_in));
        stream.copy(chunk.h_out, chunk.d_out);
      }
    });
  };

  Job job(lesson.device);
  std::vector<Run> sweep;
  for (const unsigned chunks : {1U, 4U, 16U, 64U, 256U, 1024U})
    sweep.push_back(run_in(chunks, job));
  const Run& best = *std::ranges::min_element(sweep, {}, &Run::ms);
  lesson.show({sweep[1], sweep[2], sweep[4]}, sluice::By::engine);
  lesson.table(sweep);
  lesson.claim("speedup at the best count, " + best.title, sweep.front().ms / best.ms,
               {.least = 1.3});
  lesson.claim("slowdown from there to 1024 chunks", sweep.back().ms / best.ms, {.least = 1.2});

  const auto speedup = [&](const std::string& what, const JobOptions& options) {
    Job other(lesson.device, options);
    const std::vector runs{run_in(1, other, what), run_in(16, other, what)};
    lesson.table(runs);
    return runs[0].ms / runs[1].ms;
  };
  lesson.claim("speedup where the kernel takes 10 times as long as a copy",
               speedup("long kernel, ", {.weight = 10}), {.most = 1.3});
  lesson.claim("speedup where the kernel takes next to nothing",
               speedup("short kernel, ", {.weight = 0}), {.most = 2.1});
  lesson.claim("speedup of a 64 KiB job", speedup("64 KiB, ", {.items = 1 << 14, .weight = 0}),
               {.most = 1});
}
