#pragma once

#include <memory>
#include <vector>

#include "device/backend.hpp"
#include "device/cuda/gpu.hpp"

namespace sluice::detail {

/// `BackendInterface::make_cuda_graph` on a GPU.
std::unique_ptr<CudaGraph> make_graph_on(const Gpu& gpu, const std::vector<CudaGraph::Node>& nodes);

}  // namespace sluice::detail
