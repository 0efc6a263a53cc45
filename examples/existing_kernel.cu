// An existing __global__ kernel, unchanged, with its copies overlapped.

#include <iostream>
#include <vector>

#include <sluice/sluice.hpp>

__global__ void saxpy(int n, float a, const float* x, const float* y, float* out) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < n) out[i] = a * x[i] + y[i];
}

int main() {
  if (sluice::Device::gpus() == 0) {
    std::cout << "skipped: this example needs a GPU\n";
    return 77;
  }
  const std::size_t n = 10'000'000;
  const std::vector<float> x(n, 2), y(n, 1);
  std::vector<float> result(n);

  // [job]
  sluice::Pipeline job;
  const auto xs = job.input(x);
  const auto ys = job.input(y);
  const auto out = job.channel<float>();
  job.stage("saxpy", reads(xs), reads(ys), writes(out),
            [](sluice::Chunk& chunk, auto a, auto b, auto c) {
              saxpy<<<sluice::blocks(c.size(), 256), 256, 0, chunk.stream()>>>(
                  static_cast<int>(c.size()), 3, a.data(), b.data(), c.data());
            });
  job.output(out, result);
  // [/job]

  sluice::Runtime runtime;
  const sluice::Result run = runtime.run(job);

  const bool right = result == std::vector<float>(n, 7);
  std::cout << run.items << " values in " << run.chunks
            << " chunks: " << (right ? "right" : "WRONG") << '\n';
  return right ? 0 : 1;
}
