#pragma once

#include <vector>

#include <sluice/measure/workload.hpp>

#include "measure/verify.hpp"

namespace sluice::detail {

/// A workload of either kind, as a program that can be run again and again on other memory.
struct Replay {
  struct Output {
    Agreement agreement{};
    /// The job leaves it in device memory, so its private copy is there too.
    bool on_device = false;
  };

  Program program{};
  std::vector<Source> inputs{};
  /// One for each of the program's.
  std::vector<Output> outputs{};
};

/// Runs a pipeline once, to learn how long its outputs are. Throws `InputError` for what cannot be
/// replayed.
Replay replay_of(Runtime& runtime, const Workload& workload, const MeasureOptions& options);

/// Takes any bytes and keeps none.
Sink discard();

}  // namespace sluice::detail
