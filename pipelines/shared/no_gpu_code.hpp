#pragma once

namespace sluice::pipelines {

/// Stands in for a stage's launches where nvcc is missing. There is then no `cuda` backend to call
/// it.
struct NoGpuCode {
  void operator()(const auto&...) const {}
};

}  // namespace sluice::pipelines
