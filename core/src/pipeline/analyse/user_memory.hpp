#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "device/backend.hpp"
#include "pipeline/analyse/pipeline_analysis.hpp"

namespace sluice::detail {

/// The memory that a pipeline borrows. Entries are unset for files and other readers and writers.
class UserMemory {
 public:
  /// Throws `InputError` where an output overlaps something that it may not.
  UserMemory(const PipelineAnalysis& analysis, BackendInterface& runs_on);

  /// Whether all of it is still of the same kind.
  bool unchanged(const PipelineAnalysis& analysis) const;

  BackendInterface& backend;
  std::vector<std::optional<Memory>> inputs;
  std::vector<std::optional<Memory>> outputs;
  /// The channels of an input and an output that share their memory.
  std::vector<bool> shared;

 private:
  void check_overlaps(const PipelineAnalysis& analysis);
};

}  // namespace sluice::detail
