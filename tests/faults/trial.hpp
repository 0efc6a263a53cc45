#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <sluice/pipeline/runtime.hpp>

#include "support/checks.hpp"

namespace sluice::test {

/// One run of a job, in which a call to the backend may fail.
struct Trial {
  Runtime runtime;
  /// The errors that reached the job.
  int errors = 0;

  /// Calls `step`, and once more if it meets the planted fault.
  template <class Step>
  auto retry(Step step) {
    try {
      return step();
    } catch (const DeviceError& error) {
      ++errors;
      CHECK_MESSAGE(std::string_view(error.what()).ends_with("planted"), std::string(error.what()));
    }
    return step();
  }

  /// The plan whose run failed is the one that runs again.
  template <class Job>
  Result run(const Job& job, const Schedule& schedule = {}) {
    Plan plan = retry([&] { return runtime.prepare(job, schedule); });
    return retry([&] { return plan.run(); });
  }
};

struct FaultJob {
  std::string name;
  /// Checks its result.
  void (*run)(Trial&);
  int devices = 1;
};

/// The jobs of examples/ at a small size, and the paths that those leave out.
const std::vector<FaultJob>& fault_jobs();

}  // namespace sluice::test
