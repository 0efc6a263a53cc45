// Lesson 12: CUDA Graphs, and allocating in a stream. See docs/lessons/12_graphs.md.

#include "support/plain.hpp"

using namespace course;
using kit::add;
using kit::work;

namespace {

cudaGraphExec_t capture(cudaStream_t stream, const Lesson::Issue& issue_round) {
  // [capture]
  cudaGraph_t graph;
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  issue_round();  // The same calls as before, on `stream`. Nothing runs yet.
  CHECK(cudaStreamEndCapture(stream, &graph));

  cudaGraphExec_t executable;
  CHECK(cudaGraphInstantiate(&executable, graph, 0));
  CHECK(cudaGraphDestroy(graph));
  // [/capture]
  return executable;
}

void compare_graphs(Lesson& lesson) {
  constexpr std::size_t small = 1024, large = 1 << 22;
  cudaStream_t stream = new_streams(1).front();
  Value* const data = on_device(large);
  const auto tiny_round = [&] {
    for (int i = 0; i < 20; ++i) add(data, data, data + small, small, stream);
  };
  const auto long_round = [&] {
    for (int i = 0; i < 20; ++i) work(data, data, large, stream);
  };
  const auto launched = [&](const char* title, int rounds, const Lesson::Issue& issue_round) {
    return lesson.time_calls(title, [&] {
      for (int round = 0; round < rounds; ++round) issue_round();
      CHECK(cudaStreamSynchronize(stream));
    });
  };
  const auto replay = [&](cudaGraphExec_t executable, int rounds) {
    // [launch]
    for (int round = 0; round < rounds; ++round) CHECK(cudaGraphLaunch(executable, stream));
    CHECK(cudaStreamSynchronize(stream));
    // [/launch]
  };

  cudaGraphExec_t tiny_graph = capture(stream, tiny_round);
  cudaGraphExec_t long_graph = capture(stream, long_round);
  const std::vector tiny{launched("tiny kernels, 50 rounds", 50, tiny_round),
                         lesson.time_calls("the same as a graph", [&] { replay(tiny_graph, 50); })};
  const std::vector once{launched("tiny kernels, 1 round", 1, tiny_round),
                         lesson.time_calls("the same, making the graph too",
                                           [&] { replay(capture(stream, tiny_round), 1); })};
  const std::vector slow{launched("long kernels, 2 rounds", 2, long_round),
                         lesson.time_calls("the same as a graph", [&] { replay(long_graph, 2); })};
  for (const auto& runs : {tiny, once, slow}) lesson.table(runs);
  lesson.claim("speedup of 1,000 tiny kernels from a graph", tiny[0].ms / tiny[1].ms,
               {.least = 1.3});
  lesson.claim("speedup from a graph that is launched once", once[0].ms / once[1].ms, {.most = 1});
  lesson.claim("speedup of long kernels from a graph", slow[0].ms / slow[1].ms, {.most = 1.1});
}

void compare_allocations(Lesson& lesson) {
  constexpr std::size_t chunks = 8, n = 1 << 21, bytes = n * sizeof(Value);
  const auto streams = new_streams(4);
  const Value* const h_in = pinned(chunks * n);
  Value* const h_out = pinned(chunks * n);
  // [threshold]
  cudaMemPool_t pool;
  CHECK(cudaDeviceGetDefaultMemPool(&pool, 0));
  unsigned long long keep_bytes = ~0ULL;
  CHECK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_bytes));
  // [/threshold]

  bool right = true;
  const auto run = [&](const char* title, bool in_stream) {
    Run timed = lesson.time_calls(title, [&] {
      // [allocate]
      for (std::size_t i = 0; i < chunks; ++i) {
        cudaStream_t stream = streams[i % 4];
        Value* data;
        CHECK(in_stream ? cudaMallocAsync(&data, bytes, stream) : cudaMalloc(&data, bytes));
        CHECK(cudaMemcpyAsync(data, h_in + i * n, bytes, cudaMemcpyHostToDevice, stream));
        work(data, data, n, stream);
        CHECK(cudaMemcpyAsync(h_out + i * n, data, bytes, cudaMemcpyDeviceToHost, stream));
        CHECK(in_stream ? cudaFreeAsync(data, stream) : cudaFree(data));
      }
      // [/allocate]
      CHECK(cudaDeviceSynchronize());
    });
    right = is_right(h_out, chunks * n, kit::scrambled) && right;
    return timed;
  };
  const std::vector runs{run("cudaMalloc in the loop", false),
                         run("cudaMallocAsync in the loop", true)};
  lesson.show(runs, sluice::By::engine);
  lesson.table(runs);
  lesson.claim("speedup from allocating in the stream", runs[0].ms / runs[1].ms, {.least = 1.3});
  lesson.claim("both loops give the right result", right);
}

}  // namespace

void teach(Lesson& lesson) {
  compare_graphs(lesson);
  compare_allocations(lesson);
}
