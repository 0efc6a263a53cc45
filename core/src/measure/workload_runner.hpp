#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include <sluice/measure/compare.hpp>

#include "measure/private_copies.hpp"

namespace sluice::detail {

/// A workload, set up to be run under any schedule from either kind of memory, checked and timed.
/// It borrows its arguments, and must outlive the steps that it prepares.
class WorkloadRunner {
 public:
  using Action = std::function<void()>;

  WorkloadRunner(Runtime& runtime, const Workload& workload, const MeasureOptions& options);

  Runtime& runtime() const { return runtime_; }
  const Program& program() const { return replay_.program; }
  const Profile& profile() const { return profile_; }
  bool simulated() const { return runtime_.backend() == Backend::cpu; }
  const std::stop_token& stop() const { return options_.stop; }
  Setting setting(std::uint64_t repeat) const;
  Schedule baseline() const;
  /// `asked`, or else the kind that the first input is in.
  Memory memory(std::optional<Memory> asked) const;

  /// The first call for a kind of memory makes the copies, and may throw `OutOfMemory`.
  Ports ports(Memory memory);
  Steps prepare(const Schedule& schedule, Memory memory);

  /// Each of these three runs the steps once, starting with nothing kept.
  void run(Steps& steps) const;
  /// Its time on the clock.
  double clock(Steps& steps) const;
  /// With measured or simulated times.
  Trace trace(Steps& steps) const;

  /// Takes the expected result from the reference, or else from `baseline`.
  void expect(Steps& baseline, Memory memory);
  /// Fills the outputs with `actual_poison`, calls `action`, and says where they then differ from
  /// what is expected.
  std::string check(Memory memory, const Action& action);

  /// Measured with no recording, or simulated.
  double time(const Action& action) const;
  /// How many rounds to time, if each takes `round_ms`.
  std::uint64_t rounds(double round_ms, std::uint64_t least) const;

 private:
  struct Copies {
    Copies(const WorkloadRunner& runner, const std::vector<Source>& from, Memory memory)
        : inputs(runner.runtime_.device(), from, memory, runner.options_.stop),
          outputs(runner.runtime_.device(), runner.replay_, memory) {}

    Inputs inputs;
    Outputs outputs;
  };

  Trace record(const Action& action) const;

  Runtime& runtime_;
  const MeasureOptions& options_;
  Profile profile_;
  Replay replay_;
  std::map<Memory, Copies> copies_;
  std::optional<Outputs> expected_;
};

/// One for each step that is a plan.
std::vector<PlanSummary> summaries(const Steps& steps);

}  // namespace sluice::detail
