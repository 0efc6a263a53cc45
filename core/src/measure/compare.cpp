#include <sluice/measure/compare.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include <sluice/error.hpp>
#include <sluice/model/simulate.hpp>

#include "measure/floor.hpp"
#include "measure/simulation_limit.hpp"
#include "measure/workload_runner.hpp"
#include "model/costs.hpp"

namespace sluice {
namespace {

using namespace detail;
using Row = Comparison::Row;

/// The fewest rounds that give a 95% interval.
constexpr std::uint64_t least_rounds = 6;

struct Contender {
  Row row;
  Memory memory;
  Steps steps;
};

/// The time to prepare and run once, on a new runtime whose pools are empty and whose workers have
/// not started.
double first_run_ms(WorkloadRunner& runner, const Schedule& schedule) {
  const Ports ports = runner.ports(Memory::pageable);
  std::optional<Runtime> runtime;
  Steps steps;
  return runner.time([&] {
    runtime.emplace(runner.runtime().devices(), runner.runtime().threads(),
                    runner.runtime().profile());
    steps = runner.program().prepare(*runtime, schedule, ports);
    check_can_simulate(*runtime, steps);
    run(steps, {.stop = runner.stop()});
  });
}

std::vector<Contender> prepare_rows(WorkloadRunner& runner, const Schedule& overlap,
                                    Comparison& result) {
  // Overlap goes first, and so pays for loading the kernels.
  const double overlap_first_ms = first_run_ms(runner, overlap);
  const double sync_first_ms = first_run_ms(runner, runner.baseline());
  bool pins = true;
  try {
    runner.ports(Memory::pinned);
  } catch (const OutOfMemory& error) {
    pins = false;
    result.warnings.push_back(fmt::format("the pinned rows are left out: {}", error.what()));
  }

  std::vector<Contender> rows;
  const auto add = [&](const char* name, const Schedule& schedule, Memory memory) -> Row& {
    Contender& contender = rows.emplace_back();
    contender.row.name = name;
    contender.memory = memory;
    contender.steps = runner.prepare(schedule, memory);
    return contender.row;
  };
  add("sync-pageable", runner.baseline(), Memory::pageable).first_run_ms = sync_first_ms;
  if (pins) add("sync-pinned", runner.baseline(), Memory::pinned);
  add("overlap-pageable", overlap, Memory::pageable).first_run_ms = overlap_first_ms;
  if (pins) add("overlap-pinned", overlap, Memory::pinned);
  return rows;
}

void trace_and_check(WorkloadRunner& runner, Contender& contender) {
  Row& row = contender.row;
  const std::string mismatch =
      runner.check(contender.memory, [&] { row.trace = runner.trace(contender.steps); });
  if (row.verified()) row.mismatch = mismatch;
  row.plans = summaries(contender.steps);
  const Totals totals(row.trace);
  row.upload_bytes = totals.upload_bytes;
  row.download_bytes = totals.download_bytes;
  row.unpacked_upload_bytes = totals.unpacked_upload_bytes;
  row.cuda_graph = totals.by_cuda_graph;
}

/// The row whose bytes count as those that must cross the link: the baseline, unless another row
/// has found a way with fewer.
const Row& leanest(const std::vector<Contender>& rows, const Contender& sync) {
  const auto bytes = [](const Row& row) { return row.unpacked_upload_bytes + row.download_bytes; };
  const Row* best = &sync.row;
  for (const Contender& contender : rows) {
    if (contender.row.trace.dropped == 0 && bytes(contender.row) < bytes(*best))
      best = &contender.row;
  }
  return *best;
}

void set_floor(Comparison::Floor& floor, const Timing& kernels, const Timing& link) {
  floor = {kernels.median_ms > link.median_ms ? kernels : link, kernels.median_ms, link.median_ms};
}

void simulate_rows(WorkloadRunner& runner, std::vector<Contender>& rows, Contender& sync,
                   Comparison& result) {
  for (Contender& contender : rows) {
    trace_and_check(runner, contender);
    contender.row.time = summarize({extent(contender.row.trace).length()});
  }
  const Load load = heaviest_load(sync.row.trace, runner.profile());
  const Row& lean = leanest(rows, sync);
  const Load link{static_cast<double>(lean.unpacked_upload_bytes),
                  static_cast<double>(lean.download_bytes)};
  const auto devices = static_cast<double>(runner.runtime().devices().size());
  set_floor(result.floor, summarize({load.compute_ms / devices}),
            summarize({link.link_ms(runner.profile()) / devices}));
}

Timing kernels_alone(WorkloadRunner& runner, Contender& sync, std::size_t devices,
                     Comparison& result) {
  const auto traced = [&](Steps& steps) {
    std::vector<double> ms(3);
    for (double& run : ms)
      run = Totals(runner.trace(steps)).kernels_ms / static_cast<double>(devices);
    return summarize(ms);
  };
  Timing within_budget = traced(sync.steps);
  const auto iterates = [](const PlanSummary& plan) {
    return plan.schedule.steps_per_pass.has_value();
  };
  if (!runner.baseline().device_memory || std::ranges::none_of(summaries(sync.steps), iterates))
    return within_budget;
  // A budget cuts every time step into short kernels, whose traced times are largely those of their
  // launches. A run can beat that sum, so it is no floor.
  try {
    Steps whole = runner.prepare({.layout = Layout::sync}, sync.memory);
    return std::ranges::min(within_budget, traced(whole), {}, &Timing::median_ms);
  } catch (const OutOfMemory& error) {
    result.warnings.push_back(fmt::format(
        "the floor's kernels were timed in short pieces, so it may be too high: {}", error.what()));
    return within_budget;
  }
}

void measure_rows(WorkloadRunner& runner, std::vector<Contender>& rows, Contender& sync,
                  Comparison& result) {
  const std::vector<Device> devices = distinct_devices(runner.runtime());
  Timing kernels = kernels_alone(runner, sync, devices.size(), result);

  for (Contender& contender : rows) trace_and_check(runner, contender);
  std::vector<std::function<double()>> timed;
  timed.reserve(rows.size());
  for (Contender& contender : rows)
    timed.emplace_back([&] { return runner.clock(contender.steps); });
  std::optional<BareLink> link;
  try {
    for (const auto& way : link.emplace(devices, Totals(leanest(rows, sync).trace)).ways()) {
      way();
      timed.push_back(way);
    }
  } catch (const OutOfMemory& error) {
    result.warnings.push_back(fmt::format("the floor counts only the kernels: {}", error.what()));
  }

  const std::vector<Timing> times = interleave(timed, result.setting.repeat);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    rows[i].row.time = times[i];
    trace_and_check(runner, rows[i]);
  }
  // A traced kernel lasts at least as long as its launch, which a CUDA Graph does not pay.
  const auto by_graph = [](const Contender& one) {
    return !one.row.cuda_graph ? HUGE_VAL : one.row.time.median_ms;
  };
  if (const auto best = std::ranges::min_element(rows, {}, by_graph);
      by_graph(*best) < kernels.median_ms) {
    kernels = best->row.time;
    result.warnings.push_back(
        fmt::format("the kernels are too short to time one by one, so the floor takes all of {} "
                    "for them, and may be too high",
                    best->row.name));
  }
  const auto links = std::span(times).subspan(rows.size());
  set_floor(result.floor, kernels,
            links.empty() ? Timing{} : std::ranges::min(links, {}, &Timing::median_ms));
}

Ratio speedup(Comparison& result, std::string_view from, std::string_view to) {
  const Ratio ratio =
      ratio_of_pairs(result.row(from).time.samples_ms, result.row(to).time.samples_ms);
  if (ratio.interval && ratio.interval->low <= 1 && ratio.interval->high >= 1) {
    result.warnings.push_back(fmt::format(
        "the noise exceeds the difference between {} and {}; repeat more, or use more data", from,
        to));
  }
  return ratio;
}

void add_caveats(const Contender& last, Comparison& result) {
  if (!result.setting.simulated && result.setting.repeat < least_rounds) {
    result.warnings.push_back(
        fmt::format("it takes {} repeats to tell a difference from the noise", least_rounds));
  }
  for (const Step& step : last.steps) {
    if (step.plan()) continue;
    result.warnings.push_back(fmt::format("the host step \"{}\" is not in the {}", step.name(),
                                          result.setting.simulated ? "simulated times" : "floor"));
  }
}

}  // namespace

bool Comparison::verified() const { return std::ranges::all_of(rows, &Row::verified); }

const Row& Comparison::row(std::string_view name) const {
  const auto found = std::ranges::find(rows, name, &Row::name);
  if (found == rows.end()) {
    throw InputError(
        fmt::format("the comparison has no row \"{}\"; see its rows and its warnings", name));
  }
  return *found;
}

double Comparison::gb_s(double ms) const {
  return ms > 0 ? static_cast<double>(upload_bytes + download_bytes) / ms / 1e6 : 0;
}

Comparison compare(Runtime& runtime, const Workload& workload, const MeasureOptions& options) {
  WorkloadRunner runner(runtime, workload, options);
  Comparison result;
  std::vector<Contender> rows = prepare_rows(runner, options.schedule, result);
  const bool pinned = rows.back().memory == Memory::pinned;
  Contender& sync = rows[pinned ? 1 : 0];

  runner.expect(rows.front().steps, Memory::pageable);
  double round_ms = 0;
  for (Contender& warming : rows) {
    warming.row.mismatch =
        runner.check(warming.memory, [&] { round_ms += runner.clock(warming.steps); });
  }
  result.setting = runner.setting(runner.rounds(round_ms, least_rounds));
  (runner.simulated() ? simulate_rows : measure_rows)(runner, rows, sync, result);

  result.upload_bytes = leanest(rows, sync).unpacked_upload_bytes;
  result.download_bytes = leanest(rows, sync).download_bytes;
  if (sync.row.trace.dropped != 0)
    result.warnings.emplace_back("the baseline's trace was full, so the floor is too low");
  add_caveats(rows.back(), result);
  for (Contender& contender : rows) result.rows.push_back(std::move(contender.row));
  if (pinned) {
    result.pinning_speedup = speedup(result, "sync-pageable", "sync-pinned");
    result.overlap_speedup = speedup(result, "sync-pinned", "overlap-pinned");
  }
  result.pageable_speedup = speedup(result, "sync-pageable", "overlap-pageable");
  result.diagnosis =
      diagnose(result.rows.back().trace, runner.profile(), result.floor.time.median_ms);
  return result;
}

}  // namespace sluice
