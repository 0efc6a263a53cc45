// Lesson 11: kernels side by side, priorities and host threads. See
// docs/lessons/11_side_by_side.md.

#include <thread>

#include "support/plain.hpp"

using namespace course;
using kit::narrow_work;
using kit::work;

namespace {

constexpr std::size_t n = 1 << 20;

void compare_grids(Lesson& lesson, Value* data) {
  const auto streams = new_streams(8);
  const auto run = [&](const char* title, auto kernel, std::size_t items, std::size_t count) {
    return lesson.time_calls(title, [&] {
      for (std::size_t i = 0; i < 8; ++i)
        kernel(data + i * items, data + i * items, items, streams[i % count]);
      CHECK(cudaDeviceSynchronize());
    });
  };
  const Run narrow_in_turn = run("8 narrow kernels, 1 stream", narrow_work, n / 8, 1);
  const Run narrow = run("8 narrow kernels, 8 streams", narrow_work, n / 8, 8);
  const Run wide_in_turn = run("8 wide kernels, 1 stream", work, 2 * n, 1);
  const Run wide = run("8 wide kernels, 8 streams", work, 2 * n, 8);
  lesson.show({narrow_in_turn, narrow, wide}, sluice::By::engine);
  lesson.table({narrow_in_turn, narrow});
  lesson.table({wide_in_turn, wide});
  lesson.claim("speedup of narrow kernels from 8 streams", narrow_in_turn.ms / narrow.ms,
               {.least = 3});
  lesson.claim("the same for wide kernels", wide_in_turn.ms / wide.ms, {.most = 1.15});
}

void compare_priorities(Lesson& lesson, Value* data) {
  const auto streams = new_streams(2);
  Value* const small = on_device(4096);
  // [priority]
  int least, greatest;
  CHECK(cudaDeviceGetStreamPriorityRange(&least, &greatest));
  cudaStream_t urgent;
  CHECK(cudaStreamCreateWithPriority(&urgent, cudaStreamNonBlocking, greatest));
  // [/priority]
  const auto run = [&](const char* title, cudaStream_t stream) {
    return lesson.time_calls(title, [&] {
      work(data, data, 16 * n, streams[0]);
      work(small, small, 4096, stream);
      CHECK(cudaStreamSynchronize(stream));
    });
  };
  const Run ordinary = run("small kernel, same priority", streams[1]);
  const Run ahead = run("small kernel, greatest priority", urgent);
  lesson.show({ordinary, ahead});
  lesson.table({ordinary, ahead});
  lesson.claim("how many times sooner priority ends the small kernel", ordinary.ms / ahead.ms,
               {.least = 4});
}

void compare_default_streams(Lesson& lesson, Value* data) {
  const auto run = [&](const char* title, cudaStream_t stream) {
    return lesson.time_calls(title, [&] {
      // [threads]
      std::vector<std::jthread> threads;
      for (Value* part = data; part < data + 4 * n; part += n) {
        threads.emplace_back([=] {
          narrow_work(part, part, n, stream);
          CHECK(cudaStreamSynchronize(stream));
        });
      }
      // [/threads]
    });
  };
  const Run shared = run("4 threads, cudaStreamLegacy", cudaStreamLegacy);
  const Run own = run("4 threads, cudaStreamPerThread", cudaStreamPerThread);
  lesson.table({shared, own});
  lesson.claim("speedup from a default stream for each thread", shared.ms / own.ms, {.least = 2});
}

}  // namespace

void teach(Lesson& lesson) {
  Value* const data = on_device(16 * n);
  compare_grids(lesson, data);
  compare_priorities(lesson, data);
  compare_default_streams(lesson, data);
}
