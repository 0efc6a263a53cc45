#pragma once

#include <iosfwd>
#include <vector>

#include <sluice/report/labelled_trace.hpp>

namespace sluice {

/// Writes JSON for ui.perfetto.dev: a track for each lane, and an arrow for each dependency between
/// two lanes. Throws `InputError`, having written nothing, for a trace with no times.
void write_perfetto(std::ostream& out, const Trace& trace);

/// The same with a process for each trace, all starting at zero.
void write_perfetto(std::ostream& out, const std::vector<LabelledTrace>& traces);

}  // namespace sluice
