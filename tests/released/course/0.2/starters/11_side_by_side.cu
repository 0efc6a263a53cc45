// Exercise 11. Grade it with: ./dev grade 11
//
// A server has two threads. One runs a long batch: `work`, eight times over `job.in`. The other
// answers small requests as they arrive: request.out[i] = work(request.in[i]).
//
// Both are right, but a request can wait for milliseconds. Answer each within 0.1 ms of its
// arrival, and let the whole take no more than 5% longer than the batch would alone.

#include <cuda_runtime.h>

#include <thread>

#include "kit.hpp"

using namespace kit;

namespace {

void run_batch(const Job& job, Value* data) {
  const std::size_t bytes = job.n * sizeof(Value);
  CHECK(cudaMemcpy(data, job.in, bytes, cudaMemcpyHostToDevice));
  for (int round = 0; round < 8; ++round) work(data, data, job.n);
  CHECK(cudaMemcpy(job.out, data, bytes, cudaMemcpyDeviceToHost));
}

void serve(Value* data) {
  for (Request request; next_request(request);) {
    const std::size_t bytes = request.n * sizeof(Value);
    CHECK(cudaMemcpyAsync(data, request.in, bytes, cudaMemcpyHostToDevice));
    work(data, data, request.n);
    CHECK(cudaMemcpyAsync(request.out, data, bytes, cudaMemcpyDeviceToHost));
    CHECK(cudaDeviceSynchronize());
    reply(request);
  }
}

}  // namespace

void solve(Job& job) {
  Value *batch_data, *request_data;
  CHECK(cudaMalloc(&batch_data, job.n * sizeof(Value)));
  CHECK(cudaMalloc(&request_data, most_request_items * sizeof(Value)));

  std::thread batch([&] { run_batch(job, batch_data); });
  std::thread server([&] { serve(request_data); });
  batch.join();
  server.join();

  CHECK(cudaFree(batch_data));
  CHECK(cudaFree(request_data));
}
