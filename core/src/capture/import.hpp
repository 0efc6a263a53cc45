#pragma once

#include <vector>

#include "capture/records.hpp"

namespace sluice::capture {

/// Where an operation of the trace came from.
struct Origin {
  /// The number of its call's `Site`. Unlike `Operation::site`, it tells two callers of a function
  /// apart.
  std::uint64_t site = 0;
  /// A device ran it, and its times are known.
  bool ran = false;
};

/// Turns the calls of a process into a trace, and finds its phases.
CapturedProcess import_process(ProcessLog log);

/// The passes that follow once all calls are operations. `origins` has an entry for each operation.
void mark_set_up(Trace& trace, const std::vector<Origin>& origins);
void measure_costs(Trace& trace);
std::vector<CapturedProcess::Phase> find_phases(const Trace& trace,
                                                const std::vector<Origin>& origins,
                                                const ProcessLog& log);

}  // namespace sluice::capture
