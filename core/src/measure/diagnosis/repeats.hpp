#pragma once

#include <vector>

#include <sluice/measure/diagnosis.hpp>

#include "measure/diagnosis/history.hpp"

namespace sluice::detail {

/// One finding for each input that is sent again unchanged, where that takes more than `least_ms`.
/// `replay` is as `with_own_costs` gives it.
std::vector<Finding> find_repeated_uploads(const History& history, const Trace& replay,
                                           double least_ms);

}  // namespace sluice::detail
