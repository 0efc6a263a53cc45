// Lesson 5: issue order and copy engines. See docs/lessons/05_issue_order.md.

#include "support/lesson.hpp"

using namespace course;

void teach(Lesson& lesson) {
  constexpr unsigned n = 4;
  Job job(lesson.device);
  const auto streams = make_streams(job.device, n);
  std::vector<Arrays> chunks(n);
  for (unsigned i = 0; i < n; ++i) chunks[i] = job.chunk(i, n);

  const auto upload = [&](unsigned i) { streams[i].copy(chunks[i].d_in, chunks[i].h_in); };
  const auto work = [&](unsigned i) {
    streams[i].launch(job.kernel(chunks[i].d_out, chunks[i].d_in));
  };
  const auto download = [&](unsigned i) { streams[i].copy(chunks[i].h_out, chunks[i].d_out); };

  const Run depth = lesson.run("depth-first", job, [&] {
    for (unsigned i = 0; i < n; ++i) {
      upload(i);
      work(i);
      download(i);
    }
  });
  const Run breadth = lesson.run("breadth-first", job, [&] {
    for (unsigned i = 0; i < n; ++i) upload(i);
    for (unsigned i = 0; i < n; ++i) work(i);
    for (unsigned i = 0; i < n; ++i) download(i);
  });

  // Nobody has all three kinds of device, so these are simulated even on a GPU.
  const auto ratio_on = [&](const char* profile) {
    lesson.show({depth.on(profile), breadth.on(profile)}, sluice::By::engine);
    return depth.on(profile).ms / breadth.on(profile).ms;
  };
  lesson.claim("simulated for single-queue, depth-first over breadth-first",
               ratio_on("single-queue"), {.least = 1.4});
  lesson.claim("simulated for one-engine, the same", ratio_on("one-engine"),
               {.least = 0.9, .most = 1.1});
  lesson.claim("simulated for h200, the same", ratio_on("h200"), {.least = 0.9, .most = 1.1});
  lesson.claim("simulated speedup from a second copy engine",
               breadth.on("one-engine").ms / breadth.on("h200").ms, {.least = 1.15});

  if (lesson.on_gpu()) {
    lesson.show({depth, breadth}, sluice::By::engine);
    const int engines = job.device.properties().copy_engines;
    lesson.claim("this GPU (copy engines: " + std::to_string(engines) + "), depth over breadth",
                 depth.ms / breadth.ms, {.least = 0.75, .most = 1.33});
  }
}
