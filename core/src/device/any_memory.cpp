#include "device/any_memory.hpp"

#include <cstring>

#include "device/context.hpp"

namespace sluice::detail {

bool is_device_memory(const void* data) {
  return Context::with_device_memory_at(data) != nullptr || gpu_holding(data);
}

void copy_to_host(void* to, const void* from, std::uint64_t bytes) {
  if (bytes == 0) return;
#if SLUICE_HAS_CUDA
  if (const auto gpu = gpu_holding(from)) return copy_from_gpu(*gpu, to, from, bytes);
#endif
  if (const Context* const context = Context::with_device_memory_at(from)) {
    BackendInterface& cpu = context->backend();
    for (std::uint32_t device = 0; device < cpu.devices().size(); ++device) cpu.synchronize(device);
  }
  std::memcpy(to, from, bytes);
}

}  // namespace sluice::detail
