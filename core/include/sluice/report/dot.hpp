#pragma once

#include <iosfwd>
#include <string>

#include <sluice/trace/trace.hpp>
#include <sluice/units.hpp>

namespace sluice {

struct DotOptions {
  /// Tasks after this many are left out, and the graph's caption counts them.
  Count most_tasks = 120;
  std::string title{};
};

/// Writes the tasks of a trace, timed or not, as a Graphviz graph with a cluster for each lane.
/// Records and waits become edges. Throws `InputError` for a malformed trace.
void write_dot(std::ostream& out, const Trace& trace, const DotOptions& options = {});

}  // namespace sluice
