#include <cuda_runtime.h>

namespace sluice::detail {

__global__ void empty_kernel() {}

cudaError_t find_code() {
  cudaFuncAttributes attributes{};
  return cudaFuncGetAttributes(&attributes, empty_kernel);
}

}  // namespace sluice::detail
