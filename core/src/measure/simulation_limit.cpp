#include "measure/simulation_limit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>

#include <sluice/error.hpp>

namespace sluice::detail {
namespace {

void check_operations(std::string_view qualifier, std::uint64_t operations) {
  if (operations <= most_simulated_operations) return;
  throw InputError(fmt::format(
      "the run has {}{} operations, and at most {} are simulated; use larger chunks or less data",
      qualifier, operations, most_simulated_operations));
}

}  // namespace

void check_can_simulate(const Runtime& runtime, const Steps& steps) {
  if (runtime.backend() != Backend::cpu) return;
  std::uint64_t least = 0;
  for (const Step& step : steps) {
    if (!step.plan()) continue;
    const PlanSummary plan = step.plan()->summary();
    // Each task of a graph is an operation, and so is each step of each chunk.
    // Kept arrays make for fewer chunks after the first round, but never for none.
    least += plan.is_graph ? plan.items.value_or(0)
                           : checked_product(plan.chunks.value_or(0), plan.steps.size(), "the run");
    least += step.rounds() - std::min<std::uint64_t>(step.rounds(), 1);
    check_operations("at least ", least);
  }
}

void check_can_simulate(const Trace& trace) {
  check_operations("", trace.operations.size() + trace.dropped);
}

}  // namespace sluice::detail
