#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "pipeline/analyse/pipeline_analysis.hpp"
#include "pipeline/kept/kept_array.hpp"

namespace sluice::detail {

/// All that a pipeline does with one kept array.
struct KeptUse {
  std::shared_ptr<KeptArray> array;
  KeptArray::Use use{};
  /// A channel whose chunks pass through it on the device.
  std::optional<std::size_t> channel{};
  /// Stages on the device read it as a table.
  bool table = false;
};

/// In the order in which the pipeline names them. `overwritten` is as in `UserMemory`.
std::vector<KeptUse> kept_uses(const PipelineAnalysis& analysis,
                               const std::vector<bool>& overwritten);

}  // namespace sluice::detail
