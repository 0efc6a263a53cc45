#pragma once

#include "measure/diagnosis/history.hpp"

namespace sluice::detail {

/// The trace with each kernel and host operation costing what it took.
Trace with_own_costs(const History& history);

/// The model's time for `replay`, a trace from `with_own_costs`, once the causes are removed in the
/// order given. For chunks that are too large, the trace is simulated unchanged.
double ms_without(const std::vector<Blame>& blames, Trace replay, const History& history);

}  // namespace sluice::detail
