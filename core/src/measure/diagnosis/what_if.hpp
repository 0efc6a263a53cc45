#pragma once

#include "measure/diagnosis/history.hpp"

namespace sluice::detail {

/// The trace with each kernel and host operation costing what it took.
Trace with_own_costs(const History& history);

/// The model's time for `replay`, a trace from `with_own_costs`, once the cause is removed. For the
/// two causes about chunk size, the trace is simulated unchanged.
double ms_without(Blame blame, Trace replay, const History& history);

}  // namespace sluice::detail
