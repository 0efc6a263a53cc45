// Sluice's objects may be made before `main` and destroyed after it, even with a run under way.
// What goes wrong then shows as a hang or in the exit status.

#include <algorithm>
#include <condition_variable>
#include <latch>
#include <mutex>
#include <optional>

#include <sluice/sluice.hpp>

namespace {

// These come first, so they go last: after CUDA, which the runtime below starts, has shut down.
std::latch blocked(1);
std::optional<sluice::Runtime> late_runtime;
std::optional<sluice::Buffer<int>> late_buffer;
std::optional<sluice::Run> unfinished;

sluice::Runtime runtime;
sluice::PinnedVector<int> values(100'000, 1, runtime.device());

struct Twice {
  SLUICE_FN int operator()(int x) const { return 2 * x; }
};

}  // namespace

int main() {
  sluice::Pipeline job;
  const auto doubled = job.map("twice", Twice{}, job.input(values));
  job.output(doubled, values);
  runtime.run(job, {.chunk = 10'000});

  sluice::Pipeline endless;
  const auto numbers = endless.channel<int>();
  endless.source("ones", writes(numbers), [](sluice::Chunk& chunk, sluice::Rows<int> out) {
    std::ranges::fill(out, 1);
    return chunk.items();
  });
  endless.sink("wait", reads(endless.map("twice", Twice{}, numbers)),
               [](sluice::Chunk& chunk, auto) {
                 if (chunk.index() != 0) return;
                 blocked.count_down();
                 std::mutex mutex;
                 std::unique_lock lock(mutex);
                 std::condition_variable_any().wait(lock, chunk.stop_token(), [] { return false; });
               });
  late_buffer.emplace(late_runtime.emplace().device(), 1000);
  unfinished.emplace(late_runtime->prepare(endless, {.chunk = 1000}).start());
  blocked.wait();

  // A runtime that was made early must not have fallen back to the cpu backend.
  const bool same_backend = runtime.backend() == late_runtime->backend();
  return same_backend && std::ranges::count(values, 2) == std::ssize(values) ? 0 : 1;
}
