#pragma once

// On the cpu backend a time comes from simulating a trace, which must hold the whole run.

#include <cstdint>

#include <sluice/pipeline/program.hpp>

namespace sluice::detail {

constexpr std::uint64_t most_simulated_operations = 1'000'000;

/// Throws `InputError` if the steps are sure to give too many operations to simulate. It runs
/// nothing, and does nothing on a runtime whose times are measured.
void check_can_simulate(const Runtime& runtime, const Steps& steps);

/// Throws `InputError` if the trace lacks operations. Only a run tells their exact number.
void check_can_simulate(const Trace& trace);

}  // namespace sluice::detail
