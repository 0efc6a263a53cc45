#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "pipeline/analyse/pipeline_analysis.hpp"
#include "pipeline/runtime_state.hpp"

namespace sluice::detail {

/// An ordinary pipeline that goes over a job's items, for some of its steps.
struct Pass {
  PipelineSpec spec;
  /// It is run this often. Each time its last stage goes on with the steps that come next.
  std::uint64_t repeats = 1;
};

struct Cut {
  /// Only the last has the job's outputs, so none of them is finished before the job is.
  std::vector<Pass> passes{};
  /// The arrays that were made for values to wait in between passes.
  std::vector<std::shared_ptr<KeptArray>> waiting{};
};

/// Cuts a job into passes in which no stage takes more than `steps` steps. Each pass computes what
/// its steps read beside their own result again, from the job's inputs.
///
/// The result waits in a kept array, of which `device_memory` bytes stay on each device. Its home
/// is the memory of an output, if one is free until the end; else a temporary file if the job has
/// files; and else memory of its own.
///
/// Unset if the job cannot be cut: its length is unknown, it is split among ranks, or something
/// that two passes need cannot be had twice.
std::optional<Cut> cut_into_passes(const PipelineSpec& job, const PipelineAnalysis& analysis,
                                   std::uint64_t steps, std::uint64_t device_memory,
                                   const std::shared_ptr<RuntimeState>& runtime);

}  // namespace sluice::detail
