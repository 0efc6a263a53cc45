// Multiplies many rows by one matrix, with cuBLAS. Each stream gets its own handle and workspace.

#include <cublas_v2.h>

#include <iostream>
#include <memory>
#include <vector>

#include <sluice/sluice.hpp>

using namespace sluice::literals;

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw sluice::DeviceError(cublasGetStatusString(status));
}

auto make_handle(const sluice::ResourceSetup& setup) {
  cublasHandle_t handle = nullptr;
  check(cublasCreate(&handle));
  std::shared_ptr<cublasContext> owner(handle, cublasDestroy);
  // In this order, since setting the stream resets the workspace.
  check(cublasSetStream(handle, setup.stream));
  check(cublasSetWorkspace(handle, setup.workspace.data(), setup.workspace.size()));
  return owner;
}

int main() {
  if (sluice::Device::gpus() == 0) {
    std::cout << "skipped: this example needs a GPU\n";
    return 77;
  }
  constexpr int k = 64;
  std::vector<float> rows(100'000 * k), result(rows.size()), reverse(k * k);
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = static_cast<float>(i % 1009);
  for (std::size_t i = 0; i < k; ++i) reverse[i * k + k - 1 - i] = 1;

  sluice::Pipeline job;
  const auto projected = job.channel<float>({.width = k});
  const auto cublas = job.resource("cuBLAS", 32_MiB, make_handle);
  job.stage("project", reads(job.input(rows, {.width = k})), reads(job.resident(reverse)),
            writes(projected), uses(cublas),
            [](sluice::Chunk& chunk, auto in, auto matrix, auto out, auto& handle) {
              const float one = 1, zero = 0;
              check(cublasSgemm(handle.get(), CUBLAS_OP_N, CUBLAS_OP_N, k,
                                static_cast<int>(chunk.items()), k, &one, matrix.data(), k,
                                in.data(), k, &zero, out.data(), k));
            });
  job.output(projected, result);
  const sluice::Result run = sluice::Runtime().run(job);

  bool right = true;
  for (std::size_t i = 0; i < rows.size(); ++i) right = right && result[i] == rows[i ^ (k - 1)];
  std::cout << run.items << " rows reversed in " << run.chunks
            << " chunks: " << (right ? "right" : "WRONG") << '\n';
  return right ? 0 : 1;
}
