#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <optional>
#include <string_view>
#include <utility>

#include <sluice/device/device.hpp>

namespace sluice::detail {

/// Throws the error that fits `status`, unless it is a success.
void check(cudaError_t status, std::string_view action);

/// Clears an error that the caller's own CUDA calls have left on this thread, and logs it. It would
/// otherwise be taken for the error of the next launch, and CUDA has no call that puts it back.
void take_callers_error();

/// One GPU that is known to work.
struct Gpu {
  /// With no number, the calling thread's current one. Throws `DeviceError` with the cure.
  explicit Gpu(std::optional<int> ordinal);

  DeviceProperties properties;
  CUcontext context = nullptr;
  /// Whether kernels can use registered memory by its host address.
  bool registers = false;
  /// The largest pitch that CUDA takes in a copy by rows.
  std::uint64_t most_pitch = 0;
};

/// Makes a GPU current for a scope. `cudaSetDevice` would not do: restoring a thread's device 0
/// with it creates a context on a GPU that may be someone else's.
class Current {
 public:
  explicit Current(CUcontext context) noexcept;
  explicit Current(const Gpu& gpu) noexcept : Current(gpu.context) {}
  ~Current();
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;

 private:
  bool pushed_;
};

/// Throws `InputError`, which calls the stream `name`, unless it was made in the GPU's context.
void check_owns(const Gpu& gpu, cudaStream_t stream, std::string_view name);

/// The first address and the size of the allocation or registration that holds `data`.
std::pair<std::uintptr_t, std::size_t> allocation_of(const void* data);

/// A number that the allocation or registration at `data` alone has, ever. 0 if there is none.
std::uint64_t allocation_id(const void* data);

/// Fails unless this build has code that the current GPU can run.
cudaError_t find_code();

}  // namespace sluice::detail
