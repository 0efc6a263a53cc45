#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "device/backend.hpp"
#include "pipeline/analyse/kept_uses.hpp"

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
  /// The homes of the residents that are kept.
  std::vector<std::optional<Memory>> tables;
  /// For each input, whether an output takes its place; for each output, whether it takes an
  /// input's.
  std::vector<bool> overwritten;
  std::vector<bool> overwrites;
  std::vector<KeptUse> kept;

 private:
  void check_overlaps(const PipelineAnalysis& analysis);
};

/// Whether writing `output` would change one of the job's inputs.
bool changes_an_input(const OutputSpec& output, const PipelineSpec& job);

}  // namespace sluice::detail
