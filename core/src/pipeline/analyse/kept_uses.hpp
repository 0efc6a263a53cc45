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
  /// An output that is not kept goes to the memory of its home.
  bool overwritten = false;
};

/// The bytes of a dense channel that a run's items and a halo take up, in a job of known length.
ByteRange bytes_of_run(const PipelineAnalysis& analysis, std::size_t channel, Reach halo);

/// Those that are read come first, and so are the first to get device memory. `overwritten` is as
/// in `UserMemory`.
std::vector<KeptUse> kept_uses(const PipelineAnalysis& analysis,
                               const std::vector<bool>& overwritten);

}  // namespace sluice::detail
