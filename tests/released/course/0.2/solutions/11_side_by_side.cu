// Each thread has a stream of its own, and waits for that alone. The requests' stream has the
// greatest priority, or their kernels would still queue behind the batch's. Nothing is freed while
// both run.

#include <cuda_runtime.h>

#include <thread>

#include "kit.hpp"

using namespace kit;

namespace {

void run_batch(const Job& job, Value* data) {
  const std::size_t bytes = job.n * sizeof(Value);
  cudaStream_t stream = cudaStreamPerThread;
  CHECK(cudaMemcpyAsync(data, job.in, bytes, cudaMemcpyHostToDevice, stream));
  for (int round = 0; round < 8; ++round) work(data, data, job.n, stream);
  CHECK(cudaMemcpyAsync(job.out, data, bytes, cudaMemcpyDeviceToHost, stream));
  CHECK(cudaStreamSynchronize(stream));
}

void serve(Value* data, cudaStream_t stream) {
  for (Request request; next_request(request);) {
    const std::size_t bytes = request.n * sizeof(Value);
    CHECK(cudaMemcpyAsync(data, request.in, bytes, cudaMemcpyHostToDevice, stream));
    work(data, data, request.n, stream);
    CHECK(cudaMemcpyAsync(request.out, data, bytes, cudaMemcpyDeviceToHost, stream));
    CHECK(cudaStreamSynchronize(stream));
    reply(request);
  }
}

}  // namespace

void solve(Job& job) {
  Value *batch_data, *request_data;
  CHECK(cudaMalloc(&batch_data, job.n * sizeof(Value)));
  CHECK(cudaMalloc(&request_data, most_request_items * sizeof(Value)));
  int least, greatest;
  CHECK(cudaDeviceGetStreamPriorityRange(&least, &greatest));
  cudaStream_t urgent;
  CHECK(cudaStreamCreateWithPriority(&urgent, cudaStreamNonBlocking, greatest));

  std::thread batch([&] { run_batch(job, batch_data); });
  std::thread server([&] { serve(request_data, urgent); });
  batch.join();
  server.join();

  CHECK(cudaStreamDestroy(urgent));
  CHECK(cudaFree(batch_data));
  CHECK(cudaFree(request_data));
}
