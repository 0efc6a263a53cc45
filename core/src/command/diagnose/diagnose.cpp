#include <fstream>
#include <sstream>

#include <sluice/error.hpp>
#include <sluice/report/capture.hpp>
#include <sluice/report/perfetto.hpp>

#include "command/diagnose/traced_run.hpp"
#include "command/reports.hpp"
#include "command/verbs.hpp"
#include "device/stop_scope.hpp"
#include "report/text.hpp"

namespace sluice::command {
namespace {

/// Saves the capture before anything can go wrong in reading it.
Capture capture_program(const Request& request, const Reports& reports, Console& console) {
  std::stringstream text(run_traced(request.program, !request.flag("--profile"), console));
  reports.write({{"--save", [&](std::ostream& out) { out << text.view(); }}});
  return Capture::read(text, "of " + request.program.front());
}

Capture load_capture(const std::string& path, const Reports& reports) {
  Capture capture = Capture::load(path);
  reports.write({{"--save", [&](std::ostream& out) { out << std::ifstream(path).rdbuf(); }}});
  return capture;
}

}  // namespace

int diagnose(const Request& request, Console& console) {
  if (request.inputs.size() != (request.program.empty() ? 1 : 0)) {
    throw InputError(
        "diagnose takes a program after --, or one saved capture; as in diagnose -- ./my_program "
        "its arguments");
  }
  std::optional<Profile> profile;
  if (const auto name = request.flag("--profile")) profile = Profile::load(*name);
  const Reports reports(request, {"--json", "--html", "--trace", "--save"}, console.out);

  // Ctrl-C is for the program. Its report is still written.
  const detail::StopScope unstoppable({});
  const CaptureDiagnosis result =
      sluice::diagnose(request.program.empty() ? load_capture(request.inputs.front(), reports)
                                               : capture_program(request, reports, console),
                       profile);
  console.report(report::text_of(result));
  const auto write_traces = [&](std::ostream& out) { write_perfetto(out, page_of(result).traces); };
  reports.write({{"--json", [&](std::ostream& out) { write_json(out, result); }},
                 {"--html", [&](std::ostream& out) { write_html(out, page_of(result)); }},
                 {"--trace", write_traces}});
  const bool fails =
      !result.failure.empty() || (request.flag("--strict") && result.has_certain_race());
  return fails ? 1 : 0;
}

}  // namespace sluice::command
