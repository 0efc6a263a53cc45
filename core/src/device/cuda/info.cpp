#include <cuda_runtime_api.h>
#include <fmt/format.h>

#include <algorithm>

#include "device/cuda/gpu.hpp"
#include "device/gpu_info.hpp"

namespace sluice::detail {
namespace {

std::string version_text(int version) {
  return version == 0 ? "none" : fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

cudaDeviceProp properties_of(int ordinal) {
  cudaDeviceProp gpu{};
  check(cudaGetDeviceProperties(&gpu, ordinal), "cudaGetDeviceProperties");
  return gpu;
}

/// 0 where the GPU does not tell.
int attribute(cudaDeviceAttr which, int ordinal) {
  int value = 0;
  if (cudaDeviceGetAttribute(&value, which, ordinal) != cudaSuccess) cudaGetLastError();
  return value;
}

Facts facts_of(int ordinal, const cudaDeviceProp& gpu) {
  // Two transfers a clock, which is in kHz, over a bus whose width is in bits.
  const double peak_gb_s =
      2e-6 * attribute(cudaDevAttrMemoryClockRate, ordinal) * gpu.memoryBusWidth / 8;
  return {{fmt::format("GPU {}", ordinal),
           fmt::format("{}, sm_{}{}, at {:04x}:{:02x}:{:02x}", gpu.name, gpu.major, gpu.minor,
                       gpu.pciDomainID, gpu.pciBusID, gpu.pciDeviceID)},
          {"multiprocessors", fmt::format("{}, at up to {} MHz", gpu.multiProcessorCount,
                                          attribute(cudaDevAttrClockRate, ordinal) / 1000)},
          {"memory", fmt::format("{}, at up to {:.0f} GB/s, with {} of L2 cache",
                                 format_size(gpu.totalGlobalMem), peak_gb_s,
                                 format_size(static_cast<std::uint64_t>(gpu.l2CacheSize)))},
          {"copy engines", std::to_string(gpu.asyncEngineCount)},
          {"each multiprocessor",
           fmt::format("{} threads, {} blocks, {} registers, {} of shared memory",
                       gpu.maxThreadsPerMultiProcessor, gpu.maxBlocksPerMultiProcessor,
                       gpu.regsPerMultiprocessor, format_size(gpu.sharedMemPerMultiprocessor))},
          {"each block", fmt::format("{} threads, {} of shared memory, or {} on request",
                                     gpu.maxThreadsPerBlock, format_size(gpu.sharedMemPerBlock),
                                     format_size(gpu.sharedMemPerBlockOptin))},
          {"managed memory", gpu.concurrentManagedAccess != 0 ? "paged on demand"
                             : gpu.managedMemory != 0         ? "with no prefetching"
                                                              : "none"}};
}

}  // namespace

Installation inspect_cuda() {
  int driver = 0;
  if (cudaDriverGetVersion(&driver) != cudaSuccess) driver = 0;
  Installation found{.versions = {{"CUDA runtime", version_text(CUDART_VERSION)},
                                  {"CUDA driver", version_text(driver)}}};
  for (int ordinal = 0; ordinal < Device::gpus(); ++ordinal) {
    const cudaDeviceProp gpu = properties_of(ordinal);
    found.gpus.push_back(facts_of(ordinal, gpu));
    if (gpu.asyncEngineCount >= 2) continue;
    found.problems.push_back(
        {fmt::format("GPU {} cannot upload and download at once", ordinal),
         "expect copies to overlap only kernels; the profile one-engine shows the effect"});
  }
  return found;
}

Occupancy gpu_occupancy(const Device& device, const Launch& launch) {
  const Gpu open(device.properties().ordinal);
  const Current current(open);
  const cudaDeviceProp gpu = properties_of(open.properties.ordinal);
  cudaFuncAttributes kernel{};
  check(cudaFuncGetAttributes(&kernel, launch.kernel), "cudaFuncGetAttributes");
  Occupancy result{.registers = kernel.numRegs,
                   .shared_bytes = kernel.sharedSizeBytes + launch.shared_bytes};
  const auto threads = static_cast<int>(launch.block_size);
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&result.blocks, launch.kernel, threads,
                                                      launch.shared_bytes),
        "cudaOccupancyMaxActiveBlocksPerMultiprocessor");
  const int warps = (threads + gpu.warpSize - 1) / gpu.warpSize;
  const int most_warps = gpu.maxThreadsPerMultiProcessor / gpu.warpSize;
  result.share = static_cast<double>(result.blocks * warps) / most_warps;

  // CUDA gives the count but not its reason. A warp's registers come in units of 256, from one of
  // four equal register files.
  const int warp_registers = std::max((kernel.numRegs * gpu.warpSize + 255) / 256, 1) * 256;
  const int by_registers = gpu.regsPerMultiprocessor / 4 / warp_registers * 4 / warps;
  result.limit = result.blocks >= most_warps / warps               ? "threads"
                 : result.blocks >= gpu.maxBlocksPerMultiProcessor ? "blocks"
                 : result.blocks >= by_registers                   ? "registers"
                 : result.shared_bytes != 0                        ? "shared memory"
                                                                   : "threads";
  return result;
}

}  // namespace sluice::detail
