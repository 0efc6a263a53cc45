#pragma once

#include <vector>

#include "measure/diagnosis/losses.hpp"

namespace sluice::detail {

/// The findings of a captured program, in the terms of CUDA's own calls. `losses` are those that
/// are worth telling, and `split_gain_ms` is what cutting the work into more chunks would gain.
std::vector<Finding> plain_cuda_findings(const std::map<Cause, Loss>& losses,
                                         const History& history, const Trace& replay,
                                         double split_gain_ms);

}  // namespace sluice::detail
