#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <sluice/pipeline/runtime.hpp>
#include <sluice/report/plan.hpp>

namespace sluice::test {

/// The backend under test: `cuda` with --gpu, and otherwise `cpu`.
Backend backend();

/// On the backend under test. On `cpu` a seed other than 0 shuffles. Several devices are the first
/// GPU named again.
Runtime make_runtime(std::uint64_t seed = 0, int devices = 1);

/// 0 alone on `cuda`; on `cpu`, 0 to `shuffles`.
std::vector<std::uint64_t> seeds(std::uint64_t shuffles);

/// Every layout at depths 1 to 4, with that chunk size.
std::vector<Schedule> every_schedule(std::uint64_t chunk);

/// Runs a plan while recording it, and checks that the race checker finds nothing.
Trace run_checked(const Runtime& runtime, Plan plan);

}  // namespace sluice::test
