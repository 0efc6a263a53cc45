// Lesson 2: pageable, pinned and managed memory. See docs/lessons/02_memory.md.

#include <sluice/device/recording.hpp>

#include "support/lesson.hpp"
#include "support/model.hpp"

using namespace course;
using sluice::Memory;

namespace {

/// The percentage of the upload's time for which its call held the host.
double host_held(const Run& run) {
  const sluice::Operation& upload = run.nth(Kind::upload);
  return 100 * upload.call.length() / upload.time.length();
}

void try_managed(Lesson& lesson, const sluice::Stream& stream) {
  const Job job(lesson.device, {.input = Memory::managed, .output = Memory::managed, .weight = 0});
  sluice::Recording recording(lesson.device);
  stream.launch(job.kernel(job.h_out, job.h_in));  // No copy: pages move when they are touched.
  stream.launch(job.kernel(job.h_out, job.h_in));  // Now they are on the device.
  stream.synchronize();
  const Run run{.trace = recording.finish()};
  lesson.claim("managed memory needs no copy", verify_work(job).empty());
  if (lesson.on_gpu()) {
    std::cout << "managed, measured: the first launch took " << run.nth(Kind::kernel).time.length()
              << " ms and the second " << run.nth(Kind::kernel, 1).time.length() << " ms\n\n";
  } else {
    std::cout << "managed: no time is shown, since the model has no page faults\n\n";
  }
}

}  // namespace

void teach(Lesson& lesson) {
  const sluice::Stream stream(lesson.device);
  const auto run_from = [&](const char* title, Memory memory) {
    Job job(lesson.device, {.input = memory, .output = memory});
    return lesson.run(title, job, [&] {
      stream.copy(job.d_in, job.h_in);
      stream.launch(job.kernel(job.d_out, job.d_in));
      stream.copy(job.h_out, job.d_out);
    });
  };
  const Run pageable = run_from("pageable", Memory::pageable);
  const Run pinned = run_from("pinned", Memory::pinned);
  const Run pinning = lesson.time("pinning 64 MiB, and freeing it", [&] {
    const sluice::Buffer<Value> buffer(lesson.device, 1 << 24, {.memory = Memory::pinned});
  });

  lesson.show({pageable, pinned});
  lesson.table({pageable, pinned});
  lesson.claim("speedup from pinned memory", pageable.ms / pinned.ms, {.least = 1.15});
  lesson.claim("percent of a pageable upload that holds the host", host_held(pageable),
               {.least = 50});
  lesson.claim("percent of a pinned upload that holds the host", host_held(pinned), {.most = 25});
  lesson.claim("pinning and freeing, in uploads of the same bytes",
               pinning.ms / pinned.nth(Kind::upload).time.length(), {.least = 1});

  if (lesson.may_use_managed()) {
    try_managed(lesson, stream);
  } else {
    std::cout << "managed: skipped, since it can hang a shared GPU; pass --managed to run it\n\n";
  }
}
