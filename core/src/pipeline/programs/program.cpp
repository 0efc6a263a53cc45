#include <sluice/pipeline/program.hpp>

#include <sluice/error.hpp>

#include "pipeline/programs/split_rows.hpp"
#include "pipeline/progress.hpp"

namespace sluice {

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
  return
      [array, define = std::move(define)](Runtime& runtime, Schedule schedule, const Ports& ports) {
        Pipeline job;
        define(job, ports, detail::settle_width(array, schedule));
        return Steps{runtime.prepare(job, schedule)};
      };
}

void detail::check_is_memory(const std::string& name, bool is_memory) {
  if (!is_memory)
    throw InputError("\"" + name +
                     "\" is not memory; hand it to a pipeline or a graph, which can stream it");
}

}  // namespace sluice
