// `step` takes a stream, and its scratch memory from that stream's pool, so it can be captured. The
// graph holds 20 steps. The 3 that are left over are launched as before.

#include <cuda_runtime.h>

#include "kit.hpp"

using namespace kit;

namespace {

constexpr int steps = 503;

void step(Value* x, Value* y, std::size_t n, cudaStream_t stream) {
  Value* sum;
  CHECK(cudaMallocAsync(&sum, n * sizeof(Value), stream));
  add(sum, x, y, n, stream);
  add(y, y, sum, n, stream);
  add(x, sum, y, n, stream);
  CHECK(cudaFreeAsync(sum, stream));
}

}  // namespace

void solve(Job& job) {
  const std::size_t bytes = job.n * sizeof(Value);
  Value *x, *y;
  CHECK(cudaMalloc(&x, bytes));
  CHECK(cudaMalloc(&y, bytes));
  cudaStream_t stream;
  CHECK(cudaStreamCreate(&stream));

  constexpr int steps_in_graph = 20;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  for (int i = 0; i < steps_in_graph; ++i) step(x, y, job.n, stream);
  CHECK(cudaStreamEndCapture(stream, &graph));
  CHECK(cudaGraphInstantiate(&executable, graph, 0));

  CHECK(cudaMemcpy(x, job.in, bytes, cudaMemcpyHostToDevice));
  CHECK(cudaMemcpy(y, job.in2, bytes, cudaMemcpyHostToDevice));
  for (int i = 0; i < steps / steps_in_graph; ++i) CHECK(cudaGraphLaunch(executable, stream));
  for (int i = 0; i < steps % steps_in_graph; ++i) step(x, y, job.n, stream);
  CHECK(cudaMemcpy(job.out, x, bytes, cudaMemcpyDeviceToHost));

  CHECK(cudaGraphExecDestroy(executable));
  CHECK(cudaGraphDestroy(graph));
  CHECK(cudaStreamDestroy(stream));
  CHECK(cudaFree(x));
  CHECK(cudaFree(y));
}
