#pragma once

#include "measure/diagnosis/history.hpp"

namespace sluice::detail {

/// The trace with each kernel and host operation costing what it took.
Trace with_own_costs(const History& history);

/// The model's time for `replay`, a trace from `with_own_costs`, once the cause is removed. Those
/// about the size of chunks leave it as it is.
double ms_without(Blame blame, Trace replay, const History& history);

}  // namespace sluice::detail
