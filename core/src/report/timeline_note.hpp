#pragma once

#include <string>

#include <sluice/measure/compare.hpp>

namespace sluice::report {

/// Which runs a comparison's timelines show, and why `sync-pageable` is not among them.
inline std::string timeline_note(const Comparison& comparison) {
  std::string note = comparison.setting.simulated
                         ? "Each timeline is the one simulated run that gave its row's time."
                         : "Each timeline is one further run, not among the timed ones, so it may "
                           "differ from its row's median.";
  if (!comparison.overlap_speedup) return note;
  return note +
         "\nsync-pageable is not drawn: it is sync-pinned with slower copies, which tend to dwarf "
         "the rest.";
}

}  // namespace sluice::report
