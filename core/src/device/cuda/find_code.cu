#include <cuda_runtime.h>

namespace sluice::detail {
namespace {

// CUDA learns of this file's kernel when the file's statics are constructed. A user's static may
// open a device before that, and `find_code` then skips its check.
volatile bool registered = false;
[[gnu::constructor]] void note_registration() { registered = true; }

}  // namespace

__global__ void empty_kernel() {}

cudaError_t find_code() {
  cudaFuncAttributes attributes{};
  return registered ? cudaFuncGetAttributes(&attributes, empty_kernel) : cudaSuccess;
}

}  // namespace sluice::detail
