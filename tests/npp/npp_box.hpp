#pragma once

#include <cuda_runtime_api.h>
#include <nppi_filtering_functions.h>

#include <cstddef>
#include <span>
#include <stdexcept>
#include <string>

#include <sluice/device/buffer.hpp>

#include "grid/raster.hpp"

namespace sluice::test {

/// NPP's box filter the synchronous way: upload, filter, download. For 1, 3 or 4 channels.
class NppBox {
 public:
  NppBox(const Device& device, const Array& array)
      : raster_(array), type_(array.type), in_(device, array.bytes()), out_(device, array.bytes()) {
    cudaDeviceProp gpu{};
    context_.nCudaDeviceId = device.properties().ordinal;
    check(cudaGetDeviceProperties(&gpu, context_.nCudaDeviceId));
    context_.nMultiProcessorCount = gpu.multiProcessorCount;
    context_.nMaxThreadsPerMultiProcessor = gpu.maxThreadsPerMultiProcessor;
    context_.nMaxThreadsPerBlock = gpu.maxThreadsPerBlock;
    context_.nSharedMemPerBlock = gpu.sharedMemPerBlock;
    context_.nCudaDevAttrComputeCapabilityMajor = gpu.major;
    context_.nCudaDevAttrComputeCapabilityMinor = gpu.minor;
  }

  void operator()(std::span<const std::byte> in, std::span<std::byte> out, int window) const {
    check(cudaMemcpy(in_.data(), in.data(), in.size(), cudaMemcpyHostToDevice));
    const std::uint64_t channels = raster_.channels;
    if (type_ == Type::u8) {
      filter<Npp8u>(channels == 1   ? nppiFilterBoxBorder_8u_C1R_Ctx
                    : channels == 3 ? nppiFilterBoxBorder_8u_C3R_Ctx
                                    : nppiFilterBoxBorder_8u_C4R_Ctx,
                    window);
    } else {
      filter<Npp16u>(channels == 1   ? nppiFilterBoxBorder_16u_C1R_Ctx
                     : channels == 3 ? nppiFilterBoxBorder_16u_C3R_Ctx
                                     : nppiFilterBoxBorder_16u_C4R_Ctx,
                     window);
    }
    check(cudaMemcpy(out.data(), out_.data(), out.size(), cudaMemcpyDeviceToHost));
  }

 private:
  static void check(cudaError_t status) {
    if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
  }

  template <class T, class Function>
  void filter(Function function, int window) const {
    const NppiSize size{static_cast<int>(raster_.columns), static_cast<int>(raster_.rows)};
    const auto step = static_cast<int>(raster_.width() * sizeof(T));
    const NppStatus status =
        function(reinterpret_cast<const T*>(in_.data()), step, size, NppiPoint{0, 0},
                 reinterpret_cast<T*>(out_.data()), step, size, NppiSize{window, window},
                 NppiPoint{window / 2, window / 2}, NPP_BORDER_REPLICATE, context_);
    if (status < 0) throw std::runtime_error("NPP's status is " + std::to_string(status));
  }

  pipelines::Raster raster_;
  Type type_;
  Buffer<std::byte> in_;
  Buffer<std::byte> out_;
  NppStreamContext context_{};
};

}  // namespace sluice::test
