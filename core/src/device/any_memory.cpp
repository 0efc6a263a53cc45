#include "device/any_memory.hpp"

#include <cstring>

#include "device/backend.hpp"

namespace sluice::detail {

bool is_device_memory(const void* data) {
  return cpu_backend_holding(data) != nullptr || gpu_holding(data);
}

void copy_to_host(void* to, const void* from, std::uint64_t bytes) {
  if (bytes == 0) return;
#if SLUICE_HAS_CUDA
  if (const auto gpu = gpu_holding(from)) return copy_from_gpu(*gpu, to, from, bytes);
#endif
  if (BackendInterface* const cpu = cpu_backend_holding(from)) {
    for (std::uint32_t device = 0; device < cpu->devices().size(); ++device)
      cpu->synchronize(device);
  }
  std::memcpy(to, from, bytes);
}

}  // namespace sluice::detail
