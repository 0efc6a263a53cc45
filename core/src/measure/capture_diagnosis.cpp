#include <sluice/measure/capture_diagnosis.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include <sluice/model/simulate.hpp>

#include "measure/diagnosis/fitted_profile.hpp"
#include "model/fields.hpp"

namespace sluice {
namespace {

Profile profile_in(const Capture& capture) {
  Profile profile = Profile::named("h200");
  if (!capture.figures.empty()) profile.name = "the capture's";
  for (const auto& [name, value] : capture.figures) {
    const auto* const field =
        std::ranges::find(detail::profile_fields, name, &detail::ProfileField::key);
    if (field != detail::profile_fields.end())
      profile.*field->figure = {value, Figure::Origin::measured};
  }
  return profile;
}

std::vector<ProcessDiagnosis::SetUp> set_up_of(const Trace& trace) {
  std::map<std::string, ProcessDiagnosis::SetUp> by_name;
  for (const Operation& operation : trace.operations) {
    if (!operation.set_up || operation.kind == Operation::Kind::host_access) continue;
    auto& all =
        by_name.try_emplace(operation.name, ProcessDiagnosis::SetUp{operation.name}).first->second;
    all.bytes += operation.bytes;
    all.ms += operation.call_ms.value_or(0);
  }
  std::vector<ProcessDiagnosis::SetUp> set_up;
  set_up.reserve(by_name.size());
  for (auto& [name, all] : by_name) set_up.push_back(std::move(all));
  std::ranges::sort(set_up, std::greater(), &ProcessDiagnosis::SetUp::ms);
  return set_up;
}

/// Adds a note for each reason to doubt the figures.
void note_doubts(ProcessDiagnosis& process) {
  constexpr double most_tracing_ms = 0.003;
  constexpr double least_distortion = 0.03;
  constexpr double least_error = 0.1;

  Trace untraced = process.trace;
  for (Operation& operation : untraced.operations)
    operation.call_ms = std::max(0.0, operation.call_ms.value_or(0) - most_tracing_ms);
  const double added_ms =
      process.replayed_ms - extent(simulate(std::move(untraced), process.profile)).length();
  const double total_ms = process.diagnosis.total_ms;
  if (added_ms > least_distortion * total_ms) {
    process.notes.push_back(
        fmt::format("tracing distorts this program: it adds up to 3 us to each call, which may be "
                    "{:.0f}% of the time",
                    100 * added_ms / total_ms));
  }
  if (std::abs(process.replayed_ms - total_ms) > least_error * total_ms) {
    process.notes.push_back(
        fmt::format("the model is {:.0f}% off for the program as it is, so take its gains as rough",
                    100 * std::abs(process.replayed_ms / total_ms - 1)));
  }
}

ProcessDiagnosis diagnose_process(const CapturedProcess& captured, Profile profile) {
  ProcessDiagnosis process{.program = captured.program,
                           .pid = captured.pid,
                           .trace = part_of(captured.trace, captured.work),
                           .races = find_races(captured),
                           .set_up = set_up_of(captured.trace),
                           .notes = captured.notes};
  if (captured.queues) profile.queues = {static_cast<double>(*captured.queues)};
  process.profile = detail::fitted_profile(process.trace, std::move(profile));
  process.diagnosis = diagnose(process.trace, process.profile);
  if (process.diagnosis.total_ms <= 0) return process;
  process.replayed_ms = extent(simulate(process.trace, process.profile)).length();
  note_doubts(process);
  for (const auto& [name, stretch] : captured.phases)
    process.phases.push_back({name, diagnose(part_of(captured.trace, stretch), process.profile)});
  return process;
}

}  // namespace

bool CaptureDiagnosis::has_certain_race() const {
  return std::ranges::any_of(processes, [](const ProcessDiagnosis& process) {
    return std::ranges::any_of(process.races, &Race::certain);
  });
}

CaptureDiagnosis diagnose(const Capture& capture, const std::optional<Profile>& profile) {
  const Profile link = profile.value_or(profile_in(capture));
  link.check();
  CaptureDiagnosis result{.program = capture.program, .failure = capture.failure};
  for (const CapturedProcess& process : capture.processes) {
    result.processes.push_back(diagnose_process(process, link));
    if (profile || !capture.figures.empty() || process.work.first == process.work.end) continue;
    result.processes.back().notes.emplace_back(
        "the link was not measured, so rates that the program did not show are those of profile "
        "h200; "
        "give --profile for another");
  }
  return result;
}

}  // namespace sluice
