#pragma once

// What `compare`, `sweep` and `tune` share.

#include <optional>
#include <stop_token>
#include <utility>
#include <variant>
#include <vector>

#include <sluice/model/probe.hpp>
#include <sluice/pipeline/program.hpp>

namespace sluice {

/// What is measured. It runs on private copies of its data, so its own outputs stay as they are. A
/// source that cannot be replayed is refused. It borrows what the pipeline or the sources borrow.
struct Workload {
  /// A callback sink is not called: what it would get goes to memory, and is verified there.
  /// Each run starts with nothing kept and ends with its results on the host, so kept arrays are
  /// measured as plain memory. To measure several runs over them, write a `Program`.
  Workload(const Pipeline& pipeline) : job(pipeline.spec()) {}
  /// Each of `sources` is read once.
  Workload(Program program, std::vector<Source> sources = {})
      : job(std::move(program)), inputs(std::move(sources)) {}

  std::variant<detail::PipelineSpec, Program> job;
  std::vector<Source> inputs{};
};

struct MeasureOptions {
  /// Of the overlapped runs. The baselines take only its budgets, its `cuda_graph` and, under a
  /// device budget, its `steps_per_pass`.
  Schedule schedule{};
  /// The timed runs of each schedule. Unset: as many as fit in about two seconds, within limits.
  std::optional<Count> repeat{};
  /// Gives the times on `cpu`, and the predictions. Unset: the runtime's profile. Automatic
  /// schedules are always chosen from the runtime's profile, whatever this one is.
  std::optional<Profile> profile{};
  /// As `Program::tolerance`, which is the default. A pipeline must give the same bits, except in
  /// the floats of totals: 1e-3 for `float`, 1e-9 for `double`, 1e-2 for `__half` and 8e-2 for
  /// `__nv_bfloat16`. A struct that mixes types is compared as bytes, unless a function
  /// `sluice_members(const T&)` beside it returns `std::tie` of its members.
  std::optional<double> tolerance{};
  /// Whether results must equal `Program::reference`, where there is one, or only the baseline's.
  bool reference = true;
  /// Ends the measurement with `Cancelled`.
  std::stop_token stop{};
};

}  // namespace sluice
