#include <sluice/pipeline/program.hpp>

#include <algorithm>

#include <sluice/error.hpp>

#include "pipeline/progress.hpp"

namespace sluice {
namespace {

/// Whether chunks of whole rows would be too few to overlap well, or would crowd a budget.
bool rows_are_too_large(const Array& array, const Schedule& schedule) {
  if (array.values() == 0) return false;
  constexpr std::uint64_t enough_rows = 16;
  std::uint64_t most = array.items() < enough_rows ? 256_KiB : 8_MiB;
  // A budget must hold several slots, each with a row of several channels, some of a wider type.
  for (const auto budget : {schedule.device_memory, schedule.pinned_memory}) {
    if (budget) most = std::min<std::uint64_t>(most, *budget / 64);
  }
  return array.width() > 1 && array.bytes() / array.items() > most;
}

}  // namespace

void Step::run(const RunOptions& options) {
  if (options.stop.stop_requested()) throw Cancelled();
  if (!plan_) return on_host_();
  for (detail::RepeatedProgress progress(options, rounds_); progress.begun() < rounds_;) {
    plan_->run(progress.next());
    if (after_each_) after_each_(*plan_);
  }
}

void run(Steps& steps, const RunOptions& options) {
  for (Step& step : steps) step.run(options);
}

std::function<Steps(Runtime&, const Schedule&, const Ports&)> one_pipeline(
    std::function<void(Pipeline&, const Ports&)> define) {
  return
      [define = std::move(define)](Runtime& runtime, const Schedule& schedule, const Ports& ports) {
        Pipeline job;
        define(job, ports);
        return Steps{runtime.prepare(job, schedule)};
      };
}

std::function<Steps(Runtime&, const Schedule&, const Ports&)> value_by_value(
    const Array& array, std::function<void(Pipeline&, const Ports&, std::uint64_t)> define) {
  return [array, define = std::move(define)](Runtime& runtime, Schedule schedule,
                                             const Ports& ports) {
    if (!schedule.split_rows.has_value() && !schedule.chunk && rows_are_too_large(array, schedule))
      schedule.split_rows = true;
    Pipeline job;
    // Rows of no values still need a width.
    define(job, ports, schedule.split_rows == true ? 1 : std::max<std::uint64_t>(array.width(), 1));
    return Steps{runtime.prepare(job, schedule)};
  };
}

void detail::check_is_memory(const std::string& name, bool is_memory) {
  if (!is_memory)
    throw InputError("\"" + name +
                     "\" is not memory; hand it to a pipeline or a graph, which can stream it");
}

}  // namespace sluice
