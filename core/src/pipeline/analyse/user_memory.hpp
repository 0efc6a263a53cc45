#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include <sluice/graph/layout.hpp>

#include "device/backend.hpp"
#include "pipeline/analyse/pipeline_analysis.hpp"

namespace sluice::detail {

/// The memory that a pipeline borrows. Entries are unset for files and other readers and writers.
class UserMemory {
 public:
  /// Throws `InputError` where an output overlaps something that it may not.
  UserMemory(const PipelineAnalysis& analysis, BackendInterface& backend);

  /// Whether all of it is still of the same kind.
  bool unchanged(const PipelineAnalysis& analysis, BackendInterface& backend) const;

  /// The user's memory, if stages on that side can work on it where it lies and so need no buffer.
  std::byte* in_place(const PipelineAnalysis& analysis, std::size_t channel, Side side,
                      Layout layout) const;

  std::vector<std::optional<Memory>> inputs;
  std::vector<std::optional<Memory>> outputs;

 private:
  void check_overlaps(const PipelineAnalysis& analysis);

  BackendInterface& backend_;
  /// The channels of an input and an output that share their memory. Neither is used in place,
  /// since only a copy keeps the two apart.
  std::vector<bool> shared_;
};

}  // namespace sluice::detail
