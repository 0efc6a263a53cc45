#include <sluice/device/info.hpp>

#include <fmt/format.h>

#include <cstdlib>
#include <string_view>

#include <sluice/error.hpp>

#include "device/gpu_info.hpp"

namespace sluice {

#if !SLUICE_HAS_CUDA
Installation detail::inspect_cuda() { return {.versions = {{"CUDA runtime", "none"}}}; }
Occupancy detail::gpu_occupancy(const Device&, const Launch&) {
  throw DeviceError("this build of Sluice has no cuda backend");
}
#endif

namespace {

long from_environment(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? std::strtol(value, nullptr, 10) : 0;
}

/// An error's message ends with its cure.
Problem problem_of(const Error& error) {
  const std::string message = error.what();
  const std::size_t split = message.rfind("; ");
  if (split == std::string::npos) return {message, "check nvidia-smi"};
  return {message.substr(0, split), message.substr(split + 2)};
}

}  // namespace

Installation inspect_installation() {
  Installation found = detail::inspect_cuda();
  for (int ordinal = 0; ordinal < std::max(Device::gpus(), 1); ++ordinal) {
    try {
      Device::open({.backend = Backend::cuda, .devices = {ordinal}});
    } catch (const Error& error) {
      found.problems.push_back(problem_of(error));
    }
  }
  if (from_environment("CUDA_LAUNCH_BLOCKING") != 0) {
    found.problems.push_back(
        {"CUDA_LAUNCH_BLOCKING makes each launch wait, so kernels never overlap",
         "unset CUDA_LAUNCH_BLOCKING"});
  }
  if (const long queues = from_environment("CUDA_DEVICE_MAX_CONNECTIONS");
      queues > 0 && queues < 8) {
    found.problems.push_back(
        {fmt::format(
             "CUDA_DEVICE_MAX_CONNECTIONS is {}, so streams share queues and wait for each other",
             queues),
         "unset CUDA_DEVICE_MAX_CONNECTIONS, or set it to 8 or more"});
  }
  return found;
}

Occupancy occupancy(const Device& device, const Launch& launch) {
  if (device.backend() != Backend::cuda || launch.kernel == nullptr) {
    throw InputError(
        fmt::format("kernel \"{}\" has no occupancy without a GPU; build it with nvcc, and use the "
                    "cuda backend",
                    launch.name));
  }
  if (launch.block_size == 0 || launch.block_size > 1024) {
    throw InputError(fmt::format("kernel \"{}\" has blocks of {} threads; make that 1 to 1024",
                                 launch.name, std::uint64_t{launch.block_size}));
  }
  return detail::gpu_occupancy(device, launch);
}

}  // namespace sluice
