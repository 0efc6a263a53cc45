#pragma once

#include <iosfwd>

#include <sluice/pipeline/plan.hpp>

namespace sluice {

/// What is set, on one line with no end: "engines, chunks of 4096 items, depth 3".
std::ostream& operator<<(std::ostream& out, const Schedule& schedule);

/// What `Schedule::save` writes.
void write_json(std::ostream& out, const Schedule& schedule);

/// The schedule and why it was chosen, the memory, and what happens to each chunk.
std::ostream& operator<<(std::ostream& out, const PlanSummary& plan);
/// Throws as `Plan::summary` does.
std::ostream& operator<<(std::ostream& out, const Plan& plan);

}  // namespace sluice
