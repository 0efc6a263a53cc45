#include <sluice/report/capture.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <ostream>

#include <sluice/report/diagnosis.hpp>
#include <sluice/report/races.hpp>

#include "report/escape.hpp"
#include "report/findings.hpp"
#include "report/text.hpp"

namespace sluice {
namespace {

using report::printable;
using report::text_of;
using report::with_ms;

bool used_device(const ProcessDiagnosis& process) { return !process.trace.operations.empty(); }

std::string title_of(const ProcessDiagnosis& process, const CaptureDiagnosis& capture) {
  std::string title = process.program;
  if (capture.processes.size() > 1) title += fmt::format(" (process {})", process.pid);
  return process.trace.device.empty() ? title : title + " on " + process.trace.device;
}

/// The pauses between phases can dwarf every other loss of the whole, so a phase may have a better
/// cure to offer.
std::string best_verdict(const ProcessDiagnosis& process) {
  const auto gain_ms = [](const Diagnosis& diagnosis) {
    const Finding* const cure = report::best_cure(diagnosis);
    return cure != nullptr ? report::net_gain_ms(*cure) : 0;
  };
  const auto best = std::ranges::max_element(
      process.phases, {}, [&](const auto& phase) { return gain_ms(phase.diagnosis); });
  if (process.phases.size() < 2 || gain_ms(best->diagnosis) <= gain_ms(process.diagnosis))
    return report::verdict_of(process.diagnosis);
  return fmt::format("Look at phase {}. {}", best - process.phases.begin() + 1,
                     report::verdict_of(best->diagnosis));
}

std::string verdict_on(const ProcessDiagnosis& process) {
  if (!used_device(process))
    return "No copy or kernel was seen to run, so there is nothing to overlap.";
  std::string verdict = best_verdict(process);
  if (process.races.empty()) return verdict;
  const bool certain = std::ranges::any_of(process.races, &Race::certain);
  return fmt::format("It has a {} race, so mend that first. {}", certain ? "certain" : "likely",
                     verdict);
}

std::string ending_of(const CaptureDiagnosis& capture) {
  if (capture.processes.empty()) {
    const std::string end = capture.failure.empty() ? "" : ", and " + capture.failure;
    return fmt::format("{} never used CUDA{}.", capture.program, end);
  }
  if (capture.failure.empty()) return {};
  return fmt::format("{} {}. This report covers what it did until then.", capture.program,
                     capture.failure);
}

std::string set_up_text(const ProcessDiagnosis& process) {
  constexpr std::size_t most_named = 5;
  std::vector<std::string> parts;
  for (const auto& [name, bytes, ms] : process.set_up) {
    if (parts.size() == most_named || ms < process.set_up.front().ms / 1000) break;
    const std::string size = bytes > 0 ? " of " + format_size(bytes) : "";
    parts.push_back(fmt::format("{}{} {}", printable(name), size, with_ms(ms)));
  }
  std::string text = parts.empty() ? "none\n" : fmt::format("{}\n", fmt::join(parts, ", "));
  if (process.diagnosis.setup_ms > process.diagnosis.total_ms / 100) {
    text += fmt::format(
        "set-up between its operations keeps the device idle for {}, which is in no finding\n",
        with_ms(process.diagnosis.setup_ms));
  }
  return text;
}

std::string races_text(const ProcessDiagnosis& process) {
  return text_of(process.races) +
         "what the host itself reads and writes is not seen, so its races are not found\n";
}

std::string reach_text(const ProcessDiagnosis& process) {
  const Diagnosis& diagnosis = process.diagnosis;
  std::string text =
      fmt::format("the model replays it in {} (simulated)\n", with_ms(process.replayed_ms));
  if (diagnosis.floor_ms <= 0) return text;
  return text + fmt::format(
                    "at best, chunking and overlap could bring its copies and kernels to {}, "
                    "which is {:.2f}x as fast\n",
                    with_ms(diagnosis.floor_ms), diagnosis.total_ms / diagnosis.floor_ms);
}

/// All that follows the findings.
std::vector<Page::Section> sections_of(const ProcessDiagnosis& process) {
  std::vector<Page::Section> sections;
  // A single phase is the whole, under another name.
  for (const auto& [name, diagnosis] : process.phases) {
    if (process.phases.size() > 1)
      sections.push_back({fmt::format("Phase {}: {}", sections.size() + 1, printable(name)),
                          printable(report::verdict_of(diagnosis)) + '\n' + text_of(diagnosis)});
  }
  sections.push_back({"Races", races_text(process)});
  sections.push_back({"Set-up", set_up_text(process)});
  std::string notes;
  for (const std::string& note : process.notes) notes += printable(note) + '\n';
  if (!notes.empty()) sections.push_back({"Notes", notes});
  if (used_device(process)) sections.push_back({"Prediction", reach_text(process)});
  return sections;
}

std::string text_on(const ProcessDiagnosis& process) {
  std::string text = printable(verdict_on(process)) + '\n';
  if (used_device(process)) text += '\n' + text_of(process.diagnosis);
  for (const auto& [heading, body] : sections_of(process))
    text += fmt::format("\n{}\n{}", heading, body);
  return text;
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const CaptureDiagnosis& capture) {
  const std::string ending = ending_of(capture);
  if (!ending.empty()) out << printable(ending) << '\n';
  for (const ProcessDiagnosis& process : capture.processes) {
    if (&process != &capture.processes.front() || !ending.empty()) out << '\n';
    out << printable(title_of(process, capture)) << '\n' << text_on(process);
  }
  return out;
}

Page page_of(const CaptureDiagnosis& capture) {
  if (capture.processes.empty()) return {.title = capture.program, .verdict = ending_of(capture)};
  const ProcessDiagnosis& first = capture.processes.front();
  Page page{.title = title_of(first, capture),
            .findings = report::findings_of(first.diagnosis),
            .verdict = verdict_on(first),
            .sections = sections_of(first)};
  if (used_device(first)) page.summary = report::summary_of(first.diagnosis);
  if (!capture.failure.empty()) page.notes = {ending_of(capture)};
  for (const ProcessDiagnosis& process : capture.processes) {
    if (used_device(process)) page.traces.push_back({title_of(process, capture), process.trace});
    if (&process != &first) page.sections.push_back({title_of(process, capture), text_on(process)});
  }
  return page;
}

}  // namespace sluice
