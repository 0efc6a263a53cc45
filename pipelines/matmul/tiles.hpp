#pragma once

#include "matmul/matmul.hpp"

namespace sluice::pipelines {

/// The product as a task graph, which owns its device memory. `T` is `float` or `double`.
template <class T>
TaskGraph tile_graph(const Extents& whole, MatmulKernel kernel, const Runtime& runtime,
                     const Schedule& schedule, const Ports& ports);

}  // namespace sluice::pipelines
