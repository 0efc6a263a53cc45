// Measures a job, tunes it, and asks why it is no faster: `example_measure [SCHEDULE_FILE]`.

#include <iostream>
#include <vector>

#include <sluice/sluice.hpp>

int main(int argc, char** argv) {
  const char* const path = argc > 1 ? argv[1] : "/dev/null";
  const std::vector<float> x(200'000, 3);
  std::vector<float> squares(x.size());
  sluice::Pipeline job;
  job.output(job.map("square", [] SLUICE_FN(float v) { return v * v; }, job.input(x)), squares);
  sluice::Runtime runtime;

  // [measure]
  std::cout << sluice::compare(runtime, job);  // baselines against overlap
  std::cout << sluice::sweep(runtime, job);    // chunk size by stream count
  sluice::tune(runtime, job).save(path);       // for Schedule::load
  // [/measure]

  // [explain]
  sluice::Recording recording(runtime.device());
  runtime.run(job, {.chunk = 1000});  // or issue work to streams of your own
  sluice::Trace trace = recording.finish();

  const sluice::Profile& profile = runtime.profile();
  if (trace.times == sluice::Trace::Times::none) trace = sluice::simulate(trace, profile);
  std::cout << sluice::find_races(trace) << sluice::diagnose(trace, profile);
  // [/explain]

  sluice::Recording baseline(runtime.device());
  runtime.run(job, {.layout = sluice::Layout::sync});
  sluice::Trace synchronous = baseline.finish();
  if (runtime.backend() == sluice::Backend::cpu) synchronous = simulate(synchronous, profile);

  // [predict]
  const auto predicted = sluice::simulate(sluice::with_measured_costs(trace, synchronous), profile);
  std::cout << sluice::extent(predicted).length() << " ms, simulated\n";
  // [/predict]
  return squares == std::vector<float>(x.size(), 9) && sluice::find_races(trace).empty() ? 0 : 1;
}
