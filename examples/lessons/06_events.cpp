// Lesson 6: events, and the race that a missing one leaves. See docs/lessons/06_events.md.

#include "support/lesson.hpp"
#include "support/model.hpp"

using namespace course;

namespace {

struct Engines {
  sluice::Device device;
  sluice::Stream up{device, {.name = "up"}};
  sluice::Stream compute{device, {.name = "compute"}};
  sluice::Stream down{device, {.name = "down"}};
  sluice::Event uploaded{device};
  sluice::Event computed{device};

  void issue(const Job& job, unsigned chunks, bool forget) {
    for (unsigned i = 0; i < chunks; ++i) {
      const Arrays chunk = job.chunk(i, chunks);
      up.copy(chunk.d_in, chunk.h_in);
      up.record(uploaded);

      if (!forget) compute.wait(uploaded);
      compute.launch(job.kernel(chunk.d_out, chunk.d_in));
      compute.record(computed);

      down.wait(computed);
      down.copy(chunk.h_out, chunk.d_out);
    }
  }
};

/// A GPU may hide a race for years, so this uses the cpu backend, where a seed picks the order.
bool is_right(bool forget, std::optional<std::uint64_t> shuffle) {
  const sluice::Device cpu({.backend = sluice::Backend::cpu, .shuffle = shuffle});
  const Job job(cpu, {.items = 1000});
  Engines{cpu}.issue(job, 8, forget);
  cpu.synchronize();
  return verify_work(job).empty();
}

int wrong_of_100(bool forget) {
  int wrong = 0;
  for (std::uint64_t seed = 0; seed < 100; ++seed) wrong += is_right(forget, seed) ? 0 : 1;
  return wrong;
}

}  // namespace

void teach(Lesson& lesson) {
  Job job(lesson.device);
  Engines engines{job.device};

  const Run whole = lesson.run("1 chunk", job, [&] { engines.issue(job, 1, false); });
  const Run sound = lesson.run("both waits", job, [&] { engines.issue(job, 8, false); });
  const Run racy =
      lesson.run("one wait forgotten", job, [&] { engines.issue(job, 8, true); }, {.racy = true});
  lesson.show({sound, racy});
  std::cout << racy.races << '\n';

  lesson.claim("speedup from a stream for each engine", whole.ms / sound.ms, {.least = 1.3});
  lesson.claim("without the wait, each of the 8 chunks races", racy.races.size() == 8);
  lesson.claim("yet the result is right if all runs in the order of issue", is_right(true, {}));
  lesson.claim("wrong results in 100 legal orders, without the wait", wrong_of_100(true),
               {.least = 1});
  lesson.claim("and with it", wrong_of_100(false), {.most = 0});
}
