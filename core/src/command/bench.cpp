// The two verbs that time a job: bench and sweep.

#include <fmt/format.h>

#include <algorithm>

#include <sluice/error.hpp>
#include <sluice/report/comparison.hpp>
#include <sluice/report/perfetto.hpp>
#include <sluice/report/plan.hpp>
#include <sluice/report/sweep.hpp>
#include <sluice/report/timeline.hpp>

#include "command/job.hpp"
#include "command/numbers.hpp"
#include "command/reports.hpp"
#include "command/verbs.hpp"
#include "report/timeline_note.hpp"

namespace sluice::command {
namespace {

MeasureOptions measure_options(const Request& request, const Call& call) {
  MeasureOptions options{.schedule = call.schedule,
                         .profile = call.profile,
                         .reference = !request.flag("--skip-reference"),
                         .stop = call.run_options.stop};
  constexpr std::uint64_t most_repeats = 1'000'000;
  if (const auto text = request.flag("--repeat"))
    options.repeat = parse_count("--repeat", *text, 1, most_repeats);
  return options;
}

/// The last row under its baseline, on one axis.
std::vector<Timeline> timelines(const Comparison& comparison, By by, unsigned width) {
  const auto& baseline = comparison.rows[comparison.overlap_speedup ? 1 : 0];
  const auto& overlap = comparison.rows.back();
  const double span_ms = std::max(extent(baseline.trace).length(), extent(overlap.trace).length());
  if (span_ms <= 0) return {};
  return {{baseline.trace, {by, width, span_ms, baseline.name}},
          {overlap.trace, {by, width, span_ms, overlap.name}}};
}

}  // namespace

void bench(const Request& request, const Call& call, unsigned width) {
  const std::string timeline = request.flag("--timeline").value_or("engine");
  check_choice("--timeline", timeline, {"engine", "stream", "none"});
  const MeasureOptions options = measure_options(request, call);
  const Reports reports(request, {"--json", "--html", "--trace", "--svg"}, call.out);
  const Job job = open_or_generate_job(request, call);
  const Comparison result = compare(call.runtime, {job.program, job.sources()}, options);

  const auto write_traces = [&](std::ostream& out) {
    std::vector<LabelledTrace> traces;
    traces.reserve(result.rows.size());
    for (const auto& row : result.rows) traces.push_back({row.name, row.trace});
    write_perfetto(out, traces);
  };
  const auto drawn = timelines(result, timeline == "stream" ? By::stream : By::engine, width);
  reports.write({{"--json", [&](std::ostream& out) { write_json(out, result); }},
                 {"--html", [&](std::ostream& out) { write_html(out, page_of(result)); }},
                 {"--trace", write_traces},
                 {"--svg", [&](std::ostream& out) { write_svg(out, drawn); }}});
  if (reports.leaves_output()) {
    call.out << result;
    if (timeline != "none" && !drawn.empty()) {
      call.out << '\n' << report::timeline_note(result) << '\n';
      for (const Timeline& one : drawn) call.out << '\n' << one;
    }
  }
  for (const auto& row : result.rows) {
    if (!row.verified()) throw Error(fmt::format("{} is wrong: {}", row.name, row.mismatch));
  }
}

void sweep(const Request& request, const Call& call) {
  if (const auto name = request.flag("--schedule"))
    check_choice("--schedule", *name, {"auto", "depth-first", "breadth-first"});
  SweepOptions options{.measure = measure_options(request, call),
                       .memory = request.flag("--pageable") ? Memory::pageable : Memory::pinned};
  if (const auto text = request.flag("--chunk")) options.chunks = parse_counts("--chunk", *text, 1);
  if (const auto text = request.flag("--streams"))
    options.streams = parse_counts("--streams", *text, 1, most_depth);
  const Reports reports(request, {"--json", "--csv", "--html", "--save-schedule"}, call.out);
  const Job job = open_or_generate_job(request, call);
  const Sweep result = sluice::sweep(call.runtime, {job.program, job.sources()}, options);

  Reports::Writers writers{
      {"--json", [&](std::ostream& out) { write_json(out, result); }},
      {"--csv", [&](std::ostream& out) { write_csv(out, result); }},
      {"--html", [&](std::ostream& out) { write_html(out, page_of(result)); }}};
  if (result.verified())
    writers["--save-schedule"] = [&](std::ostream& out) {
      write_json(out, result.best().schedule);
    };
  reports.write(writers);
  if (reports.leaves_output()) call.out << result;
  if (!result.verified()) throw Error("some schedules gave a wrong result; the report names them");
}

}  // namespace sluice::command
