#pragma once

// The parts of <sluice/device/info.hpp> that call CUDA.

#include <sluice/device/info.hpp>

namespace sluice::detail {

Installation inspect_cuda();
Occupancy gpu_occupancy(const Device& device, const Launch& launch);

}  // namespace sluice::detail
