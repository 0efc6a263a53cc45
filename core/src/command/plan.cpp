#include <fmt/format.h>

#include <sluice/device/recording.hpp>
#include <sluice/error.hpp>
#include <sluice/report/dot.hpp>
#include <sluice/report/plan.hpp>

#include "command/job.hpp"
#include "command/reports.hpp"
#include "command/verbs.hpp"
#include "measure/replay.hpp"
#include "measure/workload_runner.hpp"
#include "report/escape.hpp"

namespace sluice::command {
namespace {

/// Tasks are unrolled only as a run goes, so this runs as many as a graph can show.
void write_start(std::ostream& out, const Call& call, const std::string& name, Steps& steps) {
  DotOptions options{.title = name};
  std::stop_source enough;
  const std::stop_callback forward(call.run_options.stop, [&] { enough.request_stop(); });
  std::uint64_t reports = 0;
  const auto watch = [&](const Progress& at) {
    if (at.items == at.total) return;
    if (++reports >= options.most_tasks || at.bytes > 256_MiB) enough.request_stop();
  };
  Recording recording(call.runtime.device());
  try {
    run(steps, {.progress = watch, .stop = enough.get_token()});
  } catch (const Cancelled&) {
    if (call.run_options.stop.stop_requested()) throw;
    options.title = "the start of " + name;
  }
  write_dot(out, recording.finish(), options);
}

void print(std::ostream& out, const Job& job, const Call& call, const Steps& steps) {
  out << job.program.name << " on " << call.runtime.device().properties().name << '\n';
  for (const Input& input : job.inputs) {
    out << fmt::format("reads {}: {}, {}\n", report::printable(input.source.name),
                       to_string(input.array), format_size(input.source.bytes));
  }
  for (const Array& array : job.program.outputs) {
    out << fmt::format("writes {}{}, {}\n", array.ragged ? "at most " : "", to_string(array),
                       format_size(array.bytes()));
  }
  for (std::size_t i = 0; i < steps.size(); ++i) {
    out << '\n' << (steps.size() > 1 ? fmt::format("step {}\n", i + 1) : "");
    if (steps[i].plan()) {
      if (steps[i].rounds() != 1) out << fmt::format("{} rounds of\n", steps[i].rounds());
      out << *steps[i].plan();
    } else {
      out << "on the host: " << report::printable(steps[i].name()) << '\n';
    }
  }
}

}  // namespace

void plan(const Request& request, const Call& call) {
  const Reports reports(request, {"--dot", "--save-schedule"}, call.out);
  const Job job = open_or_generate_job(request, call);
  const Ports ports{job.sources(), std::vector(job.program.outputs.size(), detail::discard())};
  Steps steps = job.program.prepare(call.runtime, call.schedule, ports);

  const auto save_schedule = [&](std::ostream& out) {
    const auto plans = detail::summaries(steps);
    write_json(out, plans.empty() ? call.schedule : plans.front().schedule);
  };
  reports.write(
      {{"--dot", [&](std::ostream& out) { write_start(out, call, job.program.name, steps); }},
       {"--save-schedule", save_schedule}});
  if (reports.leaves_output()) print(call.out, job, call, steps);
}

}  // namespace sluice::command
