#pragma once

// For memory that is met before any `Device` is at hand, as it is while a pipeline is built.

#include <cstdint>

namespace sluice::detail {

/// Whether it is device memory of either backend. Asking does not start CUDA.
bool is_device_memory(const void* data);

/// Copies from any kind of memory. For device memory it first waits for that device's work, which
/// may still be writing there. Throws `DeviceError`.
void copy_to_host(void* to, const void* from, std::uint64_t bytes);

}  // namespace sluice::detail
