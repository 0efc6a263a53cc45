#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include <sluice/device/info.hpp>

#include "matmul/matmul.hpp"

namespace sluice::pipelines {

/// c = a·b or c += a·b, on dense row-major matrices in device memory. Each extent fits an `int`.
template <class T>
struct Product {
  const T* a = nullptr;
  const T* b = nullptr;
  T* c = nullptr;
  Extents extents{};
  /// If not, `c` may hold anything.
  bool adds = false;
};

/// The course's shared-memory kernel: on `stream`, or here and now if that is null.
template <class T>
void multiply_tiled(CudaStream stream, const Product<T>& product);

Launch tiled_launch();

/// A cuBLAS handle on one device. The library is loaded when the first is made, so that nothing
/// else needs it or waits for it.
class Cublas {
 public:
  /// A smaller workspace is not used, and cuBLAS then allocates its own.
  static constexpr std::size_t least_workspace = 16_KiB;

  /// Throws `DeviceError` if cuBLAS cannot be loaded.
  explicit Cublas(const Device& device);

  /// Products that may run at once need a workspace each.
  template <class T>
  void multiply(CudaStream stream, const Product<T>& product, std::span<std::byte> workspace) const;

 private:
  std::shared_ptr<void> handle_;
};

}  // namespace sluice::pipelines
