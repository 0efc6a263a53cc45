// For a lesson in plain CUDA: its calls go to the grader's stand-in, and its times are simulated.

#include "stand_in/stand_in.hpp"
#include "support/lesson.hpp"
#include "support/model.hpp"
#include "watch/watch.hpp"

namespace course {

std::optional<sluice::Device> open_device() { return stand_in::open({.gpus = 2}); }

Run Lesson::time_calls(std::string title, const Issue& issue) {
  Watch watch(device, {.patience = std::chrono::seconds(10)});
  issue();
  sluice::host_access(device, "the return", {});
  Run run{.title = std::move(title), .trace = simulated(watch.finish())};
  run.ms = run.trace.operations.back().time.end;
  run.trace.operations.pop_back();
  look_for_races(run, {});
  return run;
}

}  // namespace course
