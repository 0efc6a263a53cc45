#include <sluice/pipeline/program.hpp>

#include <sluice/error.hpp>

namespace sluice {

void Step::run(const RunOptions& options) {
  if (options.stop.stop_requested()) throw Cancelled();
  if (plan_) {
    plan_->run(options);
  } else {
    on_host_();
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

void detail::check_is_memory(const std::string& name, bool is_memory) {
  if (!is_memory)
    throw InputError("\"" + name +
                     "\" is not memory; hand it to a pipeline or a graph, which can stream it");
}

}  // namespace sluice
