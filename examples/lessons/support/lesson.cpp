#include "support/lesson.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <map>

#include <sluice/device/recording.hpp>
#include <sluice/error.hpp>
#include <sluice/measure/diagnosis.hpp>
#include <sluice/measure/timing.hpp>
#include <sluice/model/simulate.hpp>
#include <sluice/model/stopwatch.hpp>

#include "support/model.hpp"

namespace course {
namespace {

using sluice::Trace;

double length_of(const Trace& trace) { return sluice::extent(trace).length(); }

Trace record(const sluice::Device& device, const Lesson::Issue& issue) {
  sluice::Recording recording(device);
  issue();
  return recording.finish();
}

Trace median_trace(const sluice::Device& device, const Lesson::Issue& issue) {
  std::vector<Trace> traces(3);
  for (Trace& trace : traces) trace = record(device, issue);
  std::ranges::sort(traces, {}, length_of);
  // A host access is recorded as an instant. A host copy lasts until the call after it.
  auto& operations = traces[1].operations;
  for (std::size_t i = 0; i + 1 < operations.size(); ++i) {
    if (operations[i].name != host_copy_name) continue;
    operations[i].time.end = operations[i].call.end = operations[i + 1].call.start;
  }
  return std::move(traces[1]);
}

/// Streams know nothing of chunks, but a lesson issues each step once for each, in order.
void number_chunks(Trace& trace) {
  std::map<std::string, std::uint64_t> issued;
  for (auto& operation : trace.operations) {
    if (!operation.chunk && !operation.accesses.empty()) operation.chunk = issued[operation.name]++;
  }
}

}  // namespace

double median_ms(const sluice::Device& device, const Lesson::Issue& issue) {
  std::vector<double> times(11);
  for (double& ms : times) {
    ms = sluice::wall_ms(issue);
    device.synchronize();
  }
  return sluice::summarize(times).median_ms;
}

const sluice::Operation& Run::nth(Kind kind, int index) const {
  for (const auto& operation : trace.operations) {
    if (operation.kind == kind && index-- == 0) return operation;
  }
  throw sluice::InputError(fmt::format("run \"{}\" has too few operations of that kind", title));
}

Run Run::on(const std::string& profile) const {
  Run run{title, simulated(trace, sluice::Profile::named(profile)), 0, races};
  run.ms = length_of(run.trace);
  return run;
}

std::string Run::cause() const {
  const auto findings = sluice::diagnose(simulated(trace), modelled_gpu()).findings;
  return std::string(findings.empty() ? "none" : to_string(findings.front().cause));
}

Run Lesson::time(std::string title, const Issue& issue, RunOptions options) {
  Run run{.title = std::move(title)};
  if (on_gpu()) {
    run.ms = median_ms(device, [&] {
      issue();
      device.synchronize();
    });
    run.trace = median_trace(device, issue);
  } else {
    run.trace = simulated(record(device, issue));
    run.ms = length_of(run.trace);
  }
  look_for_races(run, options);
  return run;
}

void Lesson::look_for_races(Run& run, RunOptions options) {
  searched_ = true;
  racy_ = racy_ || options.racy;
  run.races = sluice::find_races(run.trace);
  if (options.racy || run.races.empty()) return;
  std::cout << run.title << ":\n" << run.races;
  sound_ = false;
}

Run Lesson::run(std::string title, Job& job, const Issue& issue, RunOptions options) {
  const auto verify = [&] {
    device.synchronize();
    if (options.racy) return;
    ++verified_;
    const std::string wrong = options.smoothed ? verify_smoothed(job) : verify_work(job);
    if (wrong.empty()) return;
    std::cout << title << ": " << wrong << '\n';
    sound_ = false;
  };
  job.refill();
  // Only the first run on new input counts: a repeat would find the right values lying there.
  if (on_gpu()) {
    issue();
    verify();
  }
  Run run = time(title, issue, options);
  if (!on_gpu()) verify();
  number_chunks(run.trace);
  return run;
}

void Lesson::show(const std::vector<Run>& runs, sluice::By by) {
  double span = 0;
  for (const Run& run : runs) span = std::max(span, length_of(run.trace));
  for (const Run& run : runs) {
    if (run.trace.operations.empty()) continue;
    std::cout
        << sluice::Timeline{run.trace,
                            {.by = by, .span_ms = span, .title = run.title, .races = run.races}}
        << '\n';
    shown_.emplace_back(run, by);
  }
}

void Lesson::table(const std::vector<Run>& runs) const {
  for (const Run& run : runs) {
    const bool measured = run.trace.times == Trace::Times::measured;
    std::cout << fmt::format("{:<32} {:7.3f} ms {:5.2f}x  {} {}\n", run.title, run.ms,
                             runs.front().ms / run.ms, measured ? "measured on" : "simulated for",
                             run.trace.device);
  }
  std::cout << '\n';
}

void Lesson::claim(const std::string& text, bool held) { claims_.emplace_back(text, held); }

void Lesson::claim(const std::string& text, double value, Bounds bounds) {
  const auto [least, most] = bounds;
  const std::string expected = least && most ? fmt::format("{:.3g} to {:.3g}", *least, *most)
                               : least       ? fmt::format("at least {:.3g}", *least)
                                             : fmt::format("at most {:.3g}", *most);
  claim(fmt::format("{}: {:.3g} (expected {})", text, value, expected),
        value >= least.value_or(value) && value <= most.value_or(value));
}

bool Lesson::conclude() {
  if (searched_) {
    claim(racy_           ? "results are right and nothing races, deliberate mistakes aside"
          : verified_ > 0 ? "results are right and nothing races"
                          : "nothing races",
          sound_);
  }
  std::cout << (on_gpu() ? "Claims, with times measured on " + device.properties().name
                         : "Claims, with times simulated for " + modelled_gpu().name)
            << " unless they name another:\n";
  bool all = true;
  for (const auto& [text, held] : claims_) {
    std::cout << (held ? "  held    " : "  FAILED  ") << text << '\n';
    all = all && held;
  }
  return all;
}

void Lesson::write_picture(const std::string& path) const {
  if (shown_.empty()) return;
  std::vector<sluice::Timeline> timelines;
  timelines.reserve(shown_.size());
  for (const auto& [run, by] : shown_) {
    timelines.push_back({run.trace, {.by = by, .title = run.title, .races = run.races}});
  }
  std::ofstream file(path);
  sluice::write_svg(file, timelines);
  if (!file.flush()) {
    throw sluice::InputError(fmt::format("cannot write \"{}\"; give --svg another path", path));
  }
}

}  // namespace course
