#include <cuda_runtime.h>

namespace sluice::detail {
namespace {

// CUDA learns of this file's kernel when its statics are made, which may be after a user's.
volatile bool registered = false;
[[gnu::constructor]] void note_registration() { registered = true; }

}  // namespace

__global__ void empty_kernel() {}

cudaError_t find_code() {
  cudaFuncAttributes attributes{};
  return registered ? cudaFuncGetAttributes(&attributes, empty_kernel) : cudaSuccess;
}

}  // namespace sluice::detail
