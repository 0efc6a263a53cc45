// Lesson 4: chunks that overlap copies and kernels. See docs/lessons/04_chunks.md.

#include <algorithm>

#include "support/lesson.hpp"

using namespace course;

namespace {

void issue(const Job& job, unsigned chunks, std::span<const sluice::Stream> streams) {
  for (unsigned i = 0; i < chunks; ++i) {
    const sluice::Stream& stream = streams[i % streams.size()];
    const Arrays chunk = job.chunk(i, chunks);
    stream.copy(chunk.d_in, chunk.h_in);
    stream.launch(job.kernel(chunk.d_out, chunk.d_in));
    stream.copy(chunk.h_out, chunk.d_out);
  }
}

}  // namespace

void teach(Lesson& lesson) {
  Job job(lesson.device);
  const auto four = make_streams(job.device, 4);
  const auto one = std::span(four).first(1);

  const Run whole = lesson.run("1 chunk", job, [&] { issue(job, 1, one); });
  const Run in_turn = lesson.run("8 chunks, 1 stream", job, [&] { issue(job, 8, one); });
  const Run overlapped = lesson.run("8 chunks, 4 streams", job, [&] { issue(job, 8, four); });
  lesson.show({whole, in_turn, overlapped}, sluice::By::engine);

  const double up = whole.nth(Kind::upload).time.length();
  const double work = whole.nth(Kind::kernel).time.length();
  const double down = whole.nth(Kind::download).time.length();
  const double best = (up + work + down) / std::max({up, work, down});
  lesson.claim("speedup from chunks alone", whole.ms / in_turn.ms, {.most = 1.1});
  lesson.claim("the best speedup that three engines allow", best, {.least = 1.8});
  lesson.claim("speedup from chunks on streams", whole.ms / overlapped.ms,
               {.least = 1.3, .most = best});
}
