#include "measure/diagnosis/runs.hpp"

#include <algorithm>

#include "model/costs.hpp"

namespace sluice::detail {

double floor_added_by_turns(const Trace& replay, const Profile& profile) {
  Trace run{.lanes = replay.lanes};
  double ms = 0;
  for (const Operation& operation : replay.operations) {
    run.operations.push_back(operation);
    if (!operation.ends_run && &operation != &replay.operations.back()) continue;
    ms += heaviest_load(run, profile).floor_ms(profile);
    run.operations.clear();
  }
  return std::max(0.0, ms - heaviest_load(replay, profile).floor_ms(profile));
}

}  // namespace sluice::detail
