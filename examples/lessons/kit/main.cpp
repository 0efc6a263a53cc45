// Runs one solution on a real GPU, and checks its result: PROGRAM EXERCISE [ITEMS]

#include <chrono>

#include "tasks.hpp"

int main(int argc, char** argv) {
  const auto number = [&](int index) { return std::strtoll(argv[index], nullptr, 10); };
  const kit::Task* const task = argc > 1 ? kit::find_task(static_cast<int>(number(1))) : nullptr;
  if (task == nullptr || argc > 3 || (argc == 3 && number(2) <= 0)) {
    std::fprintf(stderr,
                 "usage: %s EXERCISE [ITEMS], with the number of an exercise in plain CUDA\n",
                 argv[0]);
    return 2;
  }
  // CUDA would load each kernel at its first launch, and hold up all streams meanwhile.
  ::setenv("CUDA_MODULE_LOADING", "EAGER", 0);
  int gpus = 0;
  if (const cudaError_t error = cudaGetDeviceCount(&gpus); error != cudaSuccess) {
    std::fprintf(stderr, "no GPU can be used: %s; ./dev grade needs none\n",
                 cudaGetErrorString(error));
    return 2;
  }

  const kit::JobData data(*task, argc == 3 ? static_cast<std::size_t>(number(2)) : task->items);
  kit::Job job = data.job();
  const auto start = std::chrono::steady_clock::now();
  solve(job);
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  // Before the wait below, which would hide one that the solution forgot.
  const std::string wrong = data.wrong(job.total);
  CHECK(cudaGetLastError());
  CHECK(cudaDeviceSynchronize());
  if (!wrong.empty()) {
    std::printf("wrong: %s\n", wrong.c_str());
    return 1;
  }
  std::printf("right; solve() took %.3f ms with its setting up, measured\n", time.count());
  if (data.requests())
    std::printf("the slowest reply took %.3f ms\n", data.requests()->slowest_ms());
}
