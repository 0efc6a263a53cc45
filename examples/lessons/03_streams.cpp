// Lesson 3: order within a stream, none between two. See docs/lessons/03_streams.md.

#include "support/lesson.hpp"

using namespace course;

void teach(Lesson& lesson) {
  Job job(lesson.device);
  const sluice::Stream a(job.device, {.name = "a"});
  const sluice::Stream b(job.device, {.name = "b"});

  const auto issue = [&](const sluice::Stream& stream, const Arrays& half) {
    stream.copy(half.d_in, half.h_in);
    stream.launch(job.kernel(half.d_out, half.d_in));
    stream.copy(half.h_out, half.d_out);
  };
  const Run one = lesson.run("one stream", job, [&] {
    issue(a, job.chunk(0, 2));
    issue(a, job.chunk(1, 2));
  });
  const Run two = lesson.run("two streams", job, [&] {
    issue(a, job.chunk(0, 2));
    issue(b, job.chunk(1, 2));
  });
  lesson.show({one, two});

  const auto overtakes = [](const Run& run) {
    return run.nth(Kind::upload, 1).time.end < run.nth(Kind::download, 0).time.end;
  };
  lesson.claim("on one stream the second upload ends after the first download", !overtakes(one));
  lesson.claim("on two streams it ends before", overtakes(two));
  lesson.claim("speedup from the second stream", one.ms / two.ms, {.least = 1.1, .most = 1.65});

  sluice::Event start(job.device, {.timed = true});
  sluice::Event stop(job.device, {.timed = true});
  const Run timed = lesson.time("the kernel alone", [&] {
    a.record(start);
    a.launch(job.kernel(job.d_out, job.d_in));
    a.record(stop);
    stop.synchronize();
  });
  // The cpu backend has no clock, so there the model says when the stream reached each event.
  const double ms = lesson.on_gpu()
                        ? sluice::elapsed_ms(start, stop)
                        : timed.nth(Kind::record, 1).time.end - timed.nth(Kind::record).time.end;
  lesson.claim("percent of the kernel's time that a clock around its launch sees",
               100 * timed.nth(Kind::kernel).call.length() / timed.ms, {.most = 25});
  lesson.claim("percent that two events see", 100 * ms / timed.ms, {.least = 70, .most = 140});
}
