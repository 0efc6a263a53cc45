#include "grader/judge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <span>
#include <sstream>

#include <sluice/capture/capture.hpp>
#include <sluice/measure/diagnosis.hpp>
#include <sluice/report/races.hpp>
#include <sluice/report/timeline.hpp>

#include "support/model.hpp"
#include "watch/watch.hpp"

namespace course {
namespace {

using Kind = sluice::Operation::Kind;

std::string report_of(std::vector<sluice::Race> races, const Exercise& exercise) {
  // The library would put such a race on the grader's own line.
  const auto is_with_grader = [](const sluice::Race& race) {
    return race.later.name == use_of_result_name;
  };
  std::set<std::string> unfinished;
  for (const sluice::Race& race : races) {
    if (is_with_grader(race)) unfinished.insert(race.earlier.site);
  }
  std::erase_if(races, is_with_grader);
  std::ostringstream out;
  if (!races.empty()) {
    std::stringstream all;
    all << races;
    // The library's cure is an event, which the exercise may forbid.
    const bool forbids_events = std::ranges::count(exercise.rules, no_events.text, &Rule::text) > 0;
    for (std::string line; std::getline(all, line);) {
      const bool is_cure = line.starts_with("  missing wait");
      out << (is_cure && forbids_events ? "  work on different streams has no order" : line)
          << '\n';
    }
  }
  for (const std::string& site : unfinished) {
    out << site << ": error: solve() returns while this may still be writing the result\n"
        << "  missing wait: synchronise with its stream, or with the device, before solve() "
           "returns\n";
  }
  return out.str();
}

/// Without this check, the host could compute the result by itself.
std::string missing_work(const sluice::Trace& trace, const Steps& steps, std::size_t items) {
  double declared = 0;
  double operations = 0;
  for (const auto& operation : trace.operations) {
    if (operation.kind != Kind::kernel) continue;
    operations += operation.cost.operations * operation.share;
    for (const auto& access : operation.accesses) declared += static_cast<double>(access.bytes);
  }
  const auto bytes = static_cast<double>(items * sizeof(Value));
  const auto moved = [&](Kind kind) { return static_cast<double>(bytes_moved(trace, kind)); };
  if (moved(Kind::upload) < steps.uploads * bytes) return "not every item is uploaded";
  if (declared < 2 * steps.launches * bytes ||
      operations < 0.999 * steps.works * modelled_rounds() * static_cast<double>(items))
    return "not every item goes through all of the kernels";
  return moved(Kind::download) < bytes ? "not every item is downloaded" : "";
}

/// How many bytes the student's own code reads in this operation, if reading is all that it does.
std::optional<std::uint64_t> bytes_looked_at(const sluice::Operation& operation) {
  if (operation.name != host_code_name) return {};
  std::uint64_t bytes = 0;
  for (const auto& access : operation.accesses) {
    if (access.writes) return {};
    bytes += access.bytes;
  }
  return bytes;
}

/// From the first operation that touches the job's arrays to the last that touches anything, the
/// grader's own aside. Printing a few inputs before that, or checking the results after it, is
/// free.
sluice::Stretch timed_stretch(const Attempt& attempt) {
  constexpr std::uint64_t few_bytes = 4096;
  const auto is_of_job = [&](const sluice::TracedAccess& access) {
    return lies_in(attempt.arrays, access.address);
  };
  const auto& all = attempt.trace.operations;
  std::optional<sluice::OperationId> first;
  sluice::OperationId end = 0;
  for (sluice::OperationId id = 0; id < all.size() && all[id].name != use_of_result_name; ++id) {
    const auto looked_at = bytes_looked_at(all[id]);
    const bool is_glance = looked_at && *looked_at <= few_bytes;
    if (!first && !is_glance && std::ranges::any_of(all[id].accesses, is_of_job)) first = id;
    if (first && !looked_at && !all[id].accesses.empty()) end = id + 1;
  }
  return {std::min(first.value_or(0), end), end};
}

/// Setting up then takes no time and gets no blame, and tidying away is not there at all.
void keep_only(sluice::Stretch timed, sluice::Trace& trace) {
  trace.operations.resize(timed.end);
  for (sluice::Operation& operation : std::span(trace.operations).first(timed.first)) {
    operation.call_ms = 0;
    operation.set_up = true;
  }
}

double in_turn_ms(const Steps& steps, const sluice::Profile& profile, std::size_t items) {
  const auto bytes = static_cast<double>(items * sizeof(Value));
  const double operations = steps.works * modelled_rounds() * static_cast<double>(items);
  const double ns = steps.staged * bytes / profile.thread_copy_gb_s +
                    steps.uploads * bytes / profile.upload_gb_s +
                    operations / profile.giga_operations_s + bytes / profile.download_gb_s;
  return ns / 1e6 + steps.overhead_us / 1e3;
}

std::string timeline_of(const sluice::Trace& trace, const std::vector<sluice::Race>& races) {
  constexpr std::size_t most_rows = 12;
  const auto by = trace.lanes.size() > most_rows ? sluice::By::engine : sluice::By::stream;
  std::ostringstream out;
  out << sluice::Timeline{trace, {.by = by, .races = races}};
  return out.str();
}

}  // namespace

Judgement judge(Attempt attempt, const Exercise& exercise, const AttemptOptions& options) {
  Judgement result{.wrong = attempt.wrong,
                   .races = attempt.races.size(),
                   .race_report = report_of(attempt.races, exercise)};
  if (options.shuffle) return result;

  const auto profile = sluice::Profile::named(exercise.profile);
  keep_only(timed_stretch(attempt), attempt.trace);
  const sluice::Trace trace = simulated(std::move(attempt.trace), profile);
  result.missing_work = missing_work(trace, exercise.steps, options.items);
  for (const Rule& rule : exercise.rules) {
    const std::string breach = rule.breach(trace, options.items * sizeof(Value));
    if (!breach.empty())
      result.broken_rules.push_back(fmt::format("{}, but {}", rule.text, breach));
  }
  const double ms = sluice::extent(trace).length();
  if (ms <= 0) return result;
  result.speedup = in_turn_ms(exercise.steps, profile, options.items) / ms;
  result.timeline = timeline_of(trace, attempt.races);
  // A finding's name may be a word of a later lesson, and its advice would give the answer away.
  for (const auto& finding : sluice::diagnose(trace, profile).findings)
    result.findings.push_back(finding.text);
  if (result.findings.empty())
    result.findings.emplace_back(
        "no one cause stands out; see where the timeline has gaps, and try more or fewer chunks");
  return result;
}

}  // namespace course
